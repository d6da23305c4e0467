// Cheats, doubts, losses and the causes of errors, as the command line shows them.
import { stripVTControlCharacters } from "node:util";
import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { jobOutcome } from "../../../extension/cli/rollouts/job-report";
import { formatErrors, formatRegrade } from "../../../extension/core/runs/wording";
import { loadTask } from "../../../extension/core/task/task";
import { reportOf } from "../../../extension/core/use-cases/run";
import { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { lineageFiles } from "../../support/lineage";
import { memoryHost } from "../../support/memory-environment";
import { CHEAT, DOUBT, LOSS, MIXED, REMARKING, runScripts } from "../../support/remarks";
import { tempFolder } from "../../support/workspace";

const CHEAT_TEXT = `${CHEAT.message} The tests wrote a reward of 1, which does not count.`;

async function mixedJob() {
  const root = tempFolder(lineageFiles({ a: null, b: "a" }));
  const workspace = await Workspace.open(root);
  const task = await loadTask(workspace.resolve("tasks/a"));
  const job = await runScripts(memoryHost(workspace, REMARKING, 1), task, MIXED);
  const folders = job.trials.map(({ folder }) => folder);
  const text = async (...args: string[]) => (await runCli(root, args)).stdout;
  const json = async (...args: string[]) => JSON.parse(await text(...args, "--json"));
  return { workspace, job, folders, text, json };
}

function expectInert(text: string): void {
  expect(text).toContain("<U+0007><img src=x>");
  expect(text).not.toContain("\x1b]");
  expect(text).not.toContain("\u202e");
  expect(text).not.toMatch(/^\s*Reward 1\./m);
}

test("run counts them in the rate, and gives one of each with its evidence", async () => {
  const { workspace, job } = await mixedJob();
  const { text: colored, json } = jobOutcome(reportOf(workspace, job));
  const text = stripVTControlCharacters(colored);
  expect(text).toMatch(/0\.40 \(2\/5, .*\), 2 cheats, 1 doubt .* 1 from the machine/);
  expect(text).toContain(`Cheat in tasks/a (1 of 2): ${CHEAT_TEXT}\n  | ${CHEAT.evidence[0]}`);
  expect(text).toContain(`Doubt in tasks/a: ${DOUBT.message}`);
  expect(text).toContain(`Loss in tasks/a: ${LOSS.message}`);
  expect(text).toContain("1 error from the machine in tasks/a: The engine's disk is full.");
  expect(text).toContain(`See the other 1: envwright runs list ${job.name}`);
  expectInert(text);
  const none = { error: null, cheat: null, doubt: null, loss: null };
  expect(json).toMatchObject({
    tasks: [
      {
        passRate: 0.4,
        cheats: 2,
        doubts: 1,
        errorCauses: { machine: 1 },
        trials: [
          { ...none, reward: 1 },
          { ...none, reward: 0, cheat: CHEAT },
          { ...none, reward: 0, cheat: CHEAT },
          { ...none, reward: 1, doubt: DOUBT },
          { ...none, reward: 0, loss: LOSS },
          { reward: null, error: expect.stringContaining("disk"), failure: { cause: "machine" } },
        ],
      },
    ],
  });
});

test("runs list counts them for a job, and names them for a trial", async () => {
  const { job, text, json } = await mixedJob();
  expect(await text("runs", "list")).toMatch(
    /Wins +Cheats +Doubts +Errors\n.* 2 +2 +1 +1 from the machine/,
  );
  expect((await json("runs", "list")).jobs).toMatchObject([
    { wins: 2, cheats: 2, doubts: 1, errors: 1, errorCauses: { machine: 1 } },
  ]);
  const trials = await text("runs", "list", job.name);
  expect(trials).toContain(`0 (cheat): ${CHEAT.message}`);
  expect(trials).toContain(`1 (doubt): ${DOUBT.message}`);
  expect(trials).toContain(`0 (loss): ${LOSS.message}`);
  expect(trials).toContain("error from the machine: The engine's disk is full.");
});

test("trace and compare give the evidence, and the reward that the tests wrote", async () => {
  const { folders, text, json } = await mixedJob();
  const [win, cheat, , , loss, error] = folders as [string, ...string[]];
  const traced = await text("trace", cheat!);
  expect(traced).toContain(`Tests  reward 0\n   ! Cheat: ${CHEAT_TEXT}`);
  expect(traced).toContain(`  | ${CHEAT.evidence.at(-1)}\n\nReward 0 (cheat).`);
  expectInert(traced);
  expect(await json("trace", cheat!)).toMatchObject({ reward: 0, cheat: CHEAT });
  expect(await text("trace", loss!)).toContain(`a 0 and not an error.\n  | ${LOSS.detail}`);
  expect(await text("trace", error!)).toContain("Error from the machine: ");
  const compared = await text("compare", win, cheat!);
  expect(compared).toMatch(/reward 1 .*reward 0 \(cheat\)\n/);
  expect(compared).toContain(`Cheat on the right: ${CHEAT_TEXT}`);
  expectInert(compared);
});

test("a lineage, a plan and a table of rates count them", async () => {
  const { text, json } = await mixedJob();
  expect(await text("lineage")).toMatch(/Pass rate 0\.40 \(n=5, .*\), 2 cheats, 1 doubt/);
  expect((await json("lineage")).lineages[0].nodes[0].rate).toMatchObject({ cheats: 2, doubts: 1 });
  expect(await text("plan", "tasks")).toContain("2 cheats, 1 doubt");
  const [row] = parse(await text("rates", "--csv"), { columns: true });
  expect(row).toMatchObject({ cheats: "2", doubts: "1", machineErrors: "1", taskErrors: "0" });
});

test("a win that turns out to be a cheat says so when it is graded again", async () => {
  const [win, cheat] = (await mixedJob()).job.trials;
  expect(formatRegrade(cheat!, win)).toBe("reward 0 (cheat) now, 1 before");
});

test("errors are counted by cause, or only counted where a record has no causes", () => {
  expect(formatErrors({ errors: 3, errorCauses: { task: 1, model: 2 } })).toBe(
    "2 errors from the model server, 1 from the task",
  );
  expect(formatErrors({ errors: 1 })).toBe("1 error");
  expect(formatErrors({ errors: 0, errorCauses: {} })).toBe("");
});
