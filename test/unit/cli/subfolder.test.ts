// A script gets the same paths from --json wherever in the workspace it runs.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { runCli } from "../../support/cli";
import { lineageFiles } from "../../support/lineage";
import { tb1Files } from "../../support/terminal-bench";
import { copyFromRepository, tempFolder } from "../../support/workspace";

const JOB = ".envwright/jobs/2026-12-25__10-36-07__7iKn";
const TRIAL = `${JOB}/error-summary__mmnSNaN`;
const TASK = "tasks/error-summary";

const FILES = {
  ...lineageFiles({ a: null, b: "a" }),
  ...tb1Files("old"),
  "broken/task.toml": "[",
  "harnesses/broken/harness.json": "{",
  "notes/rates.json": JSON.stringify([{ task: "a", passRate: 0.9 }]),
  "notes/bad.json": "{",
};

/** Runs in a subfolder of a new workspace. */
async function resultOf(command: string) {
  const root = tempFolder(FILES);
  copyFromRepository("test/fixtures/workspace", root);
  const { stdout } = await runCli(path.join(root, "notes"), [...command.split(" "), "--json"]);
  expect(stdout).not.toContain('"../');
  return JSON.parse(stdout.replaceAll(fs.realpathSync(root), "/ROOT"));
}

const [A, B, BROKEN] = [{ path: "tasks/a" }, { path: "tasks/b" }, { path: "broken" }];
const failureIn = (file: string) => ({ error: { file } });

test.each<[string, object]>([
  ["new ../tasks/c", { path: "tasks/c" }],
  ["duplicate ../tasks/a c", { path: "tasks/c" }],
  ["rename ../tasks/a c", { path: "tasks/c", updated: ["tasks/b/task.toml"] }],
  ["import ../old --out new", { imported: [{ path: "notes/new/old" }] }],
  ["lint ../broken", { tasks: [{ ...BROKEN, findings: [{ file: "task.toml" }] }] }],
  ["verify ../tasks/a --checks static", { tasks: [A] }],
  ["review list ../tasks/a", { tasks: [A] }],
  ["review reject ../tasks/b", { tasks: [B] }],
  ["review diff ../tasks/b", { base: "tasks/a" }],
  ["rates ../tasks/a", { rates: [A] }],
  ["harness new ../tasks/a", { path: "harnesses/a", file: "harnesses/a/hooks.ts" }],
  ["harness check ../harnesses/no-sed --static", { path: "harnesses/no-sed" }],
  [
    "plan ../tasks --rates rates.json --pin ../tasks/a=reduce-depth",
    { choices: [{ ...A, action: "reduce-depth" }] },
  ],
  [
    "plan ../tasks --rates rates.json --ban ../tasks/a=increase-depth",
    { choices: [{ ...A, action: "increase-breadth" }] },
  ],
  ["proposals new ../tasks/a", { proposals: [{ target: "tasks/a", parent: A }] }],
  ["lineage ../tasks/b", { lineages: [{ nodes: [A, B] }] }],
  ["schedule ../tasks/a", { tasks: [A, B] }],
  ["export ../tasks/a --out out", { skipped: [A] }],

  ["show ../broken", failureIn("broken/task.toml")],
  ["rates ../broken", failureIn("broken/task.toml")],
  ["trace bad.json", failureIn("notes/bad.json")],
  ["plan --rates bad.json", failureIn("notes/bad.json")],
  ["run ../tasks/a --policy replay:bad.json --estimate", failureIn("notes/bad.json")],
  [
    "harness list",
    {
      harnesses: [
        { failure: { file: "harnesses/broken/harness.json" } },
        { path: "harnesses/no-sed" },
      ],
    },
  ],

  [
    `runs list ../${JOB}`,
    {
      job: `/ROOT/${JOB}`,
      trials: [{ task: { path: TASK }, trajectory: `/ROOT/${TRIAL}/agent/trajectory.json` }],
    },
  ],
])("from a subfolder, %s", async (command, expected) => {
  expect(await resultOf(command)).toMatchObject(expected);
});
