import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import type { FixerInput } from "../../../extension/core/repair/fixer";
import {
  withNonRootAgent,
  withSeparateVerifier,
} from "../../../extension/core/repair/harden/isolate";
import { onPlainGrader } from "../../../extension/core/repair/harden/plain";
import { writeTexts } from "../../../extension/core/repair/image-recipe";
import { seal } from "../../../extension/core/repair/seal/seal";
import { parseTaskConfig } from "../../../extension/core/task/config";
import { hardenFolder } from "../../../extension/core/task/harden/folder";
import { readLintInput } from "../../../extension/core/task/lint/lint";
import { gradeBy, taskFiles, tempFolder } from "../../support/workspace";

const IMAGE = { user: "", workdir: "/app" };
const inputOf = (toml: string) =>
  readLintInput(
    tempFolder(
      taskFiles(".", {
        "task.toml": toml,
        "instruction.md":
          "Read /etc/hosts, /data/in/a.csv and https://example.org/a/b. Write /app/x, /home/mei/y and /tmp/z.json.",
      }),
    ),
  );

test("an agent that is not root owns the task's folders, and none of the system's", async () => {
  const texts = await withNonRootAgent(await inputOf("[agent]\ntimeout_sec = 9\n"), IMAGE);
  expect(parseTaskConfig(texts["task.toml"]!).agent).toMatchObject({
    user: "agent",
    timeout_sec: 9,
  });
  const owned = [...texts["environment/Dockerfile"]!.matchAll(/chown -R agent: (\S+)/g)];
  expect(owned.map(([, folder]) => folder)).toEqual(["/app", "/data", "/home/mei"]);
});

test("a separate verifier gets the task's folders, and the canary stays first", async () => {
  const texts = await withSeparateVerifier(
    await inputOf("# canary\n[verifier]\ntimeout_sec = 9\n"),
    IMAGE,
  );
  const { artifacts, verifier } = parseTaskConfig(texts["task.toml"]!);
  expect(texts["task.toml"]).toMatch(/^# canary\n/);
  expect(verifier.environment_mode).toBe("separate");
  expect(artifacts.map(({ source }) => source)).toEqual([
    "/app",
    "/data",
    "/home/mei",
    "/tmp/z.json",
  ]);
});

test("sealing a hardened grader gives what hardening a sealed one does", async () => {
  const script = gradeBy(`curl -LsSf https://astral.sh/uv/0.9.5/install.sh | sh
source $HOME/.local/bin/env
uvx --with pytest==8.4.1 pytest /tests/test_it.py`);
  const { fix } = onPlainGrader({
    async fix({ copy }) {
      await writeTexts(copy, (await seal(await readLintInput(copy)))!);
      return { kind: "changed", summary: "", closes: {} };
    },
  });
  const [first, second] = [1, 2].map(() => tempFolder(taskFiles(".", { "tests/test.sh": script })));
  await hardenFolder(first!);
  for (const copy of [first, second]) await fix({ copy } as FixerInput);
  await hardenFolder(second!);
  const [one, other] = [first, second].map((folder) =>
    fs.readFileSync(path.join(folder!, "tests/test.sh"), "utf8"),
  );
  expect(one).toBe(other);
  expect(one).toContain("harden.sh pytest");
  expect(one).not.toContain("uvx");
});
