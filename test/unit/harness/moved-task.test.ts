import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { lintHarness } from "../../../extension/core/harness/lint";
import { listHarnesses } from "../../../extension/core/harness/list";
import { loadHarness, taskOfHarness } from "../../../extension/core/harness/load";
import { newHarness } from "../../../extension/core/use-cases/harness";
import { runCli } from "../../support/cli";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { taskFiles, tempFolder } from "../../support/workspace";
import { failureOf } from "./toy";

/** A harness for tasks/a that chains tasks/b. */
async function chained() {
  const task = (name: string) =>
    taskFiles(`tasks/${name}`, {
      "task.toml": `[task]\nname = "org/${name}"\n`,
      "instruction.md": `Do ${name}.`,
    });
  const workspace = await Workspace.open(tempFolder({ ...task("a"), ...task("b") }));
  const layers = [{ id: "chain-task", values: { task: "tasks/b" } }];
  const { folder } = await newHarness(workspace, "tasks/a", { layers });
  const move = (from: string, to: string) => {
    fs.mkdirSync(path.dirname(workspace.resolve(to)), { recursive: true });
    fs.renameSync(workspace.resolve(from), workspace.resolve(to));
  };
  return { workspace, folder, move };
}

test("a harness follows its tasks, keeps its hash, and lint gives the new paths", async () => {
  const { workspace, folder, move } = await chained();
  const { hash } = await loadHarness(folder);
  move("tasks/a", "tasks/first");
  move("tasks/b", "batch/2/second");
  expect(await listHarnesses(workspace)).toMatchObject([
    { hash, task: "tasks/first", layers: [{ title: "Chain to second" }] },
  ]);
  expect((await taskOfHarness(await loadHarness(folder))).name).toBe("first");
  expect(await lintHarness(folder, { runHooks: false })).toMatchObject([
    { rule: "harness-task-moved", line: 5, fix: 'Change the path to "../../batch/2/second".' },
    { rule: "harness-task-moved", line: 3, fix: 'Change the path to "../../tasks/first".' },
  ]);
});

test("with no record of the move, a task of the same name is named but not used", async () => {
  const { workspace, folder, move } = await chained();
  fs.rmSync(workspace.historyFile);
  move("tasks/a", "batch/a");
  const failure = await failureOf(taskOfHarness(await loadHarness(folder)));
  expect(failure).toMatchObject({ line: 3, remedy: expect.stringContaining('"../../batch/a"') });
  expect(await lintHarness(folder, { runHooks: false })).toMatchObject([{ fix: failure.remedy }]);
  move("tasks/b", "batch/b");
  expect((await failureOf(loadHarness(folder))).remedy).toContain('"../../batch/b"');
});

test.each([
  ["run", "--policy", "nop"],
  ["export", "--out", "out"],
  ["serve", "--port", "0"],
])("%s names that task too", async (...command) => {
  const { workspace, folder, move } = await chained();
  fs.rmSync(workspace.historyFile);
  move("tasks/a", "batch/a");
  const { stderr } = await runCli(workspace.root, [...command, "--harness", folder]);
  expect(stderr).toContain('A task of that name is at "../../batch/a"');
});

test("from a subfolder, typed paths and the advice start there", async () => {
  const { workspace } = await chained();
  const args = ["harness", "new", "b", "chain-task", "task=a"];
  const { stdout } = await runCli(workspace.resolve("tasks"), args);
  expect(stdout).toContain("harness play ../harnesses/b");
  const { layers } = await loadHarness(workspace.resolve("harnesses/b"));
  expect(layers).toMatchObject([{ task: { name: "a" } }]);
});

test("a chained task that was deleted is not replaced by another", async () => {
  const { workspace, folder } = await chained();
  fs.rmSync(workspace.resolve("tasks/b"), { recursive: true });
  expect((await failureOf(loadHarness(folder))).message).toContain("../../tasks/b cannot be read");
});
