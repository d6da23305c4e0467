import { expect, test } from "vitest";
import { agentChanges } from "../../extension/core/environment/agent-changes";
import { startEpisode } from "../support/episode";
import { BASE_IMAGE } from "../support/workspace";

const DOCKERFILE = `FROM ${BASE_IMAGE}
WORKDIR /app
RUN mkdir -p old/deep again && touch kept edited gone moved private old/deep/a again/b
`;

const WORK = `echo x > edited; touch -d 2001-01-01 edited; rm gone; mv moved 'new name'
chmod 600 private; rm -r old again; mkdir again empty; ln -s kept link`;

test("the changes found by file times are those that the engine finds", async () => {
  const { environment } = await startEpisode(
    { "environment/Dockerfile": DOCKERFILE },
    { trackChanges: true },
  );
  await environment.step({ command: WORK });
  const inApp = (changes: { path: string; kind: string }[]) =>
    changes
      .filter(({ path }) => path.startsWith("/app/"))
      .map(({ kind, path }) => `${kind} ${path}`)
      .sort();
  const found = inApp(await environment.changes());
  expect(found).toEqual([
    ...["added /app/empty", "added /app/link", "added /app/new name"],
    ...["deleted /app/again/b", "deleted /app/gone", "deleted /app/moved", "deleted /app/old"],
    ...["modified /app/edited", "modified /app/private"],
  ]);
  expect(inApp(agentChanges(await environment.sandbox.main.changes()))).toEqual(found);
});

test.each([
  ["an old folder of the image", ""],
  ["a volume", "VOLUME /usr/local/share"],
])("a change deep inside %s is found", async (_, line) => {
  const { environment } = await startEpisode(
    { "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\n${line}\n` },
    { trackChanges: true },
  );
  await environment.step({ command: "echo x >> /usr/lib/os-release; touch /usr/local/share/a" });
  const paths = (await environment.changes()).map(({ path }) => path);
  expect(paths).toEqual(expect.arrayContaining(["/usr/lib/os-release", "/usr/local/share/a"]));
});
