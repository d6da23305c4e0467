import { expect, test } from "vitest";
import { imageReferences } from "../../../extension/core/environment/images";
import { loadTask } from "../../../extension/core/task/task";
import { alarms, quickFixed } from "../../support/lint";
import { BASE_IMAGE, type Files, taskFiles, tempFolder } from "../../support/workspace";

const FILE = "environment/docker-compose.yaml";

const inline = (service: string, lines: string[]): Files => ({
  [FILE]: `services:\n  ${service}:\n    build:\n      dockerfile_inline: |\n${lines.map((line) => `        ${line}\n`).join("")}`,
});

async function basesOf(changes: Files): Promise<string[]> {
  const task = await loadTask(tempFolder(taskFiles(".", changes)));
  return (await imageReferences(task)).sort();
}

test("a task rests on what Compose pulls, and not on the names of what it builds", async () => {
  const named = {
    [FILE]:
      "services:\n  main: { image: own:latest }\n  twin: { image: own }\n  db: { image: redis:7 }\n",
  };
  expect(await basesOf(named)).toEqual([BASE_IMAGE, "redis:7"]);
  expect(await basesOf({ ...named, "environment/Dockerfile": undefined })).toContain("own:latest");
  expect(await basesOf({ ...named, "task.toml": 'environment.docker_image = "a:1"' })).toContain(
    "own:latest",
  );
  expect(await basesOf(inline("side", ["FROM nginx:1"]))).toEqual(["nginx:1", BASE_IMAGE]);
});

test("lint reads an inline Dockerfile at its lines in the Compose file", async () => {
  expect(await alarms(inline("side", [`FROM ${BASE_IMAGE}`, "COPY gone.txt /"]))).toEqual([
    `copy-source-missing ${FILE}:6`,
  ]);
  const fixed = await quickFixed(
    "copy-source-missing",
    inline("main", [`FROM ${BASE_IMAGE}`, "COPY tests /tests", "WORKDIR /app"]),
  );
  expect(fixed).toEqual(inline("main", [`FROM ${BASE_IMAGE}`, "WORKDIR /app"]));
});

test("lint leaves a Dockerfile alone that an inline one replaces", async () => {
  const unused = { "environment/Dockerfile": `FROM ${BASE_IMAGE}\nCOPY gone.txt /\n` };
  expect(await alarms({ ...unused, ...inline("main", [`FROM ${BASE_IMAGE}`]) })).toEqual([]);
});
