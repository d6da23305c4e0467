import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { decide, reopen } from "../../../extension/core/review/decide";
import { readBundles } from "../../../extension/core/review/triage";
import { lowerRule } from "../../../extension/core/review/waive";
import { findTasks } from "../../../extension/core/task/discover";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { readDecision, readQueue } from "../../support/reviews";
import {
  copyFromRepository,
  type Files,
  taskFiles,
  tempFolder,
  writeFiles,
} from "../../support/workspace";

const SET_E = {
  "tests/test.sh":
    "#!/bin/bash\nset -e\ntest -f /app/answer.txt\necho 1 > /logs/verifier/reward.txt\n",
};

const open = (files: Files) => Workspace.open(tempFolder(files));

test("a decision holds for the content that was seen, and comes back with it", async () => {
  const workspace = await open(taskFiles("a"));
  const folder = workspace.resolve("a");
  await decide(workspace, [folder], "needs-fix", { note: " Say more. " });
  writeFiles(folder, { "notes.txt": "new" });
  expect(await readDecision(workspace, folder)).toMatchObject({
    note: "Say more.",
    isReopened: true,
  });
  fs.rmSync(path.join(folder, "notes.txt"));
  expect(await readDecision(workspace, folder)).toMatchObject({
    decision: "needs-fix",
    isReopened: false,
  });
  await reopen(workspace, [folder]);
  expect(await readDecision(workspace, folder)).toBeUndefined();
});

test("a bundle cannot excuse itself", async () => {
  const root = tempFolder(
    taskFiles(".", { ...SET_E, "envwright.toml": '[rules]\nset-e-before-reward = "off"\n' }),
  );
  expect(
    (await runCli(root, ["verify", "--checks", "static", "--json"])).json().tasks[0].verdict,
  ).toBe("flagged");
  expect((await runCli(root, ["review", "approve", ".", "--json"])).json().error.code).toBe(
    "workspace-is-task",
  );
});

test("a damaged decision is reported for its bundle alone", async () => {
  const workspace = await open({
    ...taskFiles("a"),
    ...taskFiles("b"),
    "reviews/a.decision.json": "{",
  });
  const bundles = await readBundles(workspace, await findTasks(workspace.root));
  expect(bundles.map(({ failure }) => failure?.code)).toEqual(["invalid-file", undefined]);
});

test("lowering a rule keeps the comments and line ends of the settings", async () => {
  const workspace = await open({ "envwright.toml": "# Ours.\r\njobs = 2 # Small machine.\r\n" });
  await lowerRule(workspace, "mutant-cut");
  expect(fs.readFileSync(workspace.resolve("envwright.toml"), "utf8")).toBe(
    '# Ours.\r\njobs = 2 # Small machine.\r\n\r\n[rules]\r\nmutant-cut = "info"\r\n',
  );
});

test("one template's fault is one group, and a failure cannot be waived", async () => {
  const root = tempFolder({
    ...taskFiles("a", SET_E),
    ...taskFiles("b", SET_E),
    ...taskFiles("c", { "task.toml": "[" }),
  });
  await runCli(root, ["verify", "--checks", "static"]);
  expect((await runCli(root, ["review", "--json"])).json().groups).toMatchObject([
    { rule: "invalid-toml", tasks: ["c"] },
    { rule: "set-e-before-reward", tasks: ["a", "b"] },
  ]);
  const refused = await runCli(root, [
    "review",
    "waive",
    "invalid-toml",
    "c",
    "--reason",
    "x",
    "--json",
  ]);
  expect([refused.status, refused.json().error.code]).toEqual([2, "cannot-waive"]);
});

test("of the cases and samples, only a copy with other numbers is a near duplicate", async () => {
  const workspace = await open({});
  // The two tasks of a pair are near duplicates on purpose.
  for (const set of ["defective", "sound"])
    copyFromRepository(`test/cases/${set}`, workspace.resolve(set));
  copyFromRepository("samples/tasks", workspace.root);
  copyFromRepository("samples/tasks/rotate-logs", workspace.resolve("copy"));
  const instruction = fs.readFileSync(workspace.resolve("copy/instruction.md"), "utf8");
  writeFiles(workspace.root, {
    "copy/instruction.md": `${instruction.replace("2025-06-15", "2024-01-02")}\nBe careful.\n`,
  });
  const near = (await readQueue(workspace)).filter(({ duplicates }) => duplicates);
  expect(near.map(({ duplicates }) => duplicates!.map((one) => one.path))).toEqual([
    ["rotate-logs"],
    ["copy"],
  ]);
});

test("a child is compared with its parent", async () => {
  const child = {
    "task.toml": '[metadata.envwright]\nparent = "a"\n',
    "instruction.md": "Write more.\n",
  };
  const root = tempFolder({ ...taskFiles("a"), ...taskFiles("new/b", child) });
  expect((await runCli(root, ["review", "diff", "new/b", "--json"])).json()).toMatchObject({
    base: "a",
    diff: expect.stringContaining("+Write more."),
  });
  expect((await runCli(root, ["review", "diff", "a"])).stderr).toContain("a names no parent.");
});

test("a diff shows a change of line ends", async () => {
  const root = tempFolder({
    ...taskFiles("a", { "notes.txt": "same\n" }),
    ...taskFiles("b", { "notes.txt": "same\r\n" }),
  });
  expect((await runCli(root, ["review", "diff", "b", "a"])).stdout).toContain("-same\n+same^M");
});
