import fs from "node:fs";
import { expect, test } from "vitest";
import { Catalog } from "../../../extension/core/use-cases/catalog/catalog";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { taskFiles, tempFolder, writeFiles } from "../../support/workspace";

const RULE = "set-e-before-reward";
const SET_E = {
  "tests/test.sh":
    "#!/bin/bash\nset -e\ntest -f /app/answer.txt\necho 1 > /logs/verifier/reward.txt\n",
};

test("lint's findings are grouped, waived and sent back without a verification", async () => {
  const root = tempFolder({
    ...taskFiles("a", SET_E),
    ...taskFiles("b", { ...SET_E, "instruction.md": "Write 42 to /app/answer.txt." }),
    ...taskFiles("sound"),
  });
  const cli = async (...args: string[]) => (await runCli(root, [...args, "--json"])).json();
  const queue = await cli("review");
  expect(queue.groups).toMatchObject([{ rule: RULE, kind: "broken", tasks: ["a", "b"] }]);
  expect(queue.tasks[0]).toMatchObject({ verdict: null, lint: [{ rule: RULE }] });

  await cli("review", "waive", RULE, "a", "--reason", "Known.");
  expect((await cli("verify", "a", "--checks", "static")).tasks[0].checks[0].status).toBe("pass");
  expect((await cli("review", "reject", ".", "--rule", RULE)).tasks).toMatchObject([{ path: "b" }]);
  expect((await cli("review", "export")).rejections).toMatchObject([
    { findings: [{ rule: RULE }] },
  ]);
});

test("the editor's catalog lints once it is asked to, and again after an edit", async () => {
  const workspace = await Workspace.open(tempFolder(taskFiles("a", SET_E)));
  const catalog = new Catalog(
    workspace.root,
    () => Promise.resolve(workspace),
    () => undefined,
  );
  const status = async () => {
    await catalog.settled("verdicts", "lint");
    return catalog.lint.get(workspace.resolve("a"))?.status;
  };
  catalog.readAll();
  expect(await status()).toBeUndefined();
  catalog.wantLint();
  expect(await status()).toBe("warn");
  expect(fs.readdirSync(workspace.root)).toEqual(["a"]);
  writeFiles(workspace.root, taskFiles("a"));
  catalog.follow([workspace.resolve("a/tests/test.sh")]);
  expect(await status()).toBe("pass");
});
