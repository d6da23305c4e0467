import fs from "node:fs";
import { expect, it, vi } from "vitest";
import { acceptProposal } from "../../../extension/core/review/proposals/decide";
import { runJob } from "../../../extension/core/rollout/job";
import { openPolicy } from "../../../extension/core/rollout/open-policy";
import { readRates } from "../../../extension/core/runs/rates/rates";
import { loadTask } from "../../../extension/core/task/task";
import { TaskTracker } from "../../../extension/core/task/tracker";
import { defaultPolicyOf, forgeTasks, planRewrites } from "../../../extension/core/use-cases/forge";
import { silentOperation } from "../../../extension/core/util/operation";
import type { Workspace } from "../../../extension/core/workspace/workspace";
import { runCli } from "../../support/cli";
import { lineageFiles } from "../../support/lineage";
import { memoryHost } from "../../support/memory-environment";
import { openShop, rewriteNumber } from "../../support/rewriting";
import { typed } from "../../support/specs";
import type { Files } from "../../support/workspace";
import type { SandboxProvider } from "../../../extension/core/sandbox/sandbox";

// Every child is gold. The rollouts are real, in an environment that needs no engine.
vi.mock("../../../extension/core/verify/verify", () => ({
  verifyTask: async () => ({ checks: [] }),
}));
const provider = { describe: async () => ({}) } as unknown as SandboxProvider;

const SIMULATED = "simulated:0.5";
const open = (files: Files = {}) =>
  openShop(
    { ...lineageFiles({ seed: null }), ...files },
    { writer: () => rewriteNumber(1) },
    { provider },
  );

async function roll(workspace: Workspace, folder: string, spec = SIMULATED) {
  const tasks = [await loadTask(workspace.resolve(folder))];
  const policy = await openPolicy(typed(spec), workspace);
  await runJob(memoryHost(workspace), { tasks, policy, trials: 2 }, silentOperation());
  return tasks;
}

const move = (workspace: Workspace, from: string, to: string) =>
  fs.renameSync(workspace.resolve(from), workspace.resolve(to));

const plan = (workspace: Workspace, sources = {}) =>
  planRewrites(workspace, { paths: ["."], plan: {}, ...sources }, silentOperation());

it("plans from the settings' policy where no model has run, as the Frontier page does", async () => {
  const { workspace } = await open({ "envwright.toml": `[run]\npolicy = "${SIMULATED}"\n` });
  await roll(workspace, "tasks/seed", "simulated:0.9");
  const tasks = await roll(workspace, "tasks/seed");
  expect(await defaultPolicyOf(workspace, await readRates(workspace, tasks))).toBe(SIMULATED);
  expect(await plan(workspace)).toMatchObject({
    policy: { name: SIMULATED, label: "simulated" },
    choices: [{ task: "seed" }],
  });
});

it("keeps a measured pair while its child waits, is accepted, and both are renamed", async () => {
  const { workspace, context } = await open();
  const request = { paths: ["tasks"], plan: { action: "increase-depth" as const } };
  const child = (await forgeTasks(context, request, silentOperation())).proposals[0]!;
  await roll(workspace, "tasks/seed");
  await roll(workspace, child.folder);
  const pairs = async () => (await plan(workspace, { policy: SIMULATED })).calibration?.pairs;
  const measured = { before: { trials: 2 }, after: { trials: 2 } };
  expect(await pairs()).toMatchObject([{ parent: "tasks/seed", ...measured }]);
  await acceptProposal(workspace, child.id);
  expect(await pairs()).toMatchObject([{ child: "tasks/child-1", ...measured }]);
  move(workspace, "tasks/seed", "tasks/old");
  move(workspace, "tasks/child-1", "tasks/young");
  expect(await pairs()).toMatchObject([{ parent: "tasks/old", child: "tasks/young", ...measured }]);
});

it("gives a renamed task the skills that the settings list under its former name", async () => {
  const { workspace } = await open({ "envwright.toml": '[forge.skills]\nseed = ["knitting"]\n' });
  await TaskTracker.read(workspace);
  move(workspace, "tasks/seed", "tasks/renamed");
  expect((await plan(workspace)).tasks).toMatchObject([
    { task: "renamed", skills: [{ skill: "knitting" }] },
  ]);
});

it("reads a rates file from the folder where the user stands", async () => {
  const files = { "envwright.toml": "", "tasks/r.csv": "task,passRate\nseed,1\n" };
  const { workspace } = await open(files);
  const run = await runCli(workspace.resolve("tasks"), ["plan", ".", "--rates", "r.csv", "--json"]);
  expect(run.json().choices).toMatchObject([{ path: "tasks/seed", measured: 1 }]);
});
