// About 1,500 rollouts in containers. The policy is simulated; the containers and tests are real.
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { Runtime } from "../../extension/core/environment/runtime";
import { loadHarness } from "../../extension/core/harness/load";
import { parsePolicy } from "../../extension/core/policy/spec";
import { rig } from "../../extension/core/rigger/rig";
import { inContainers } from "../../extension/core/rollout/host";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import { mean, rewardsOf } from "../../extension/core/runs/rates/statistics";
import { findTasks } from "../../extension/core/task/discover";
import { loadTask } from "../../extension/core/task/task";
import { bundledFile } from "../../extension/core/files/bundle";
import { silentOperation } from "../../extension/core/util/operation";
import { Workspace } from "../../extension/core/workspace/workspace";
import type { Measurement } from "./measure";

const FRESH = { trials: 100, seed: 1 };
/** The result is no timing, so it may share the machine. */
const JOBS = 2;

export async function run(): Promise<Measurement[]> {
  const root = await mkdtemp(path.join(tmpdir(), "envwright-bench-"));
  try {
    await cp(bundledFile("../samples/tasks"), path.join(root, "tasks"), { recursive: true });
    return await rigAll(await Workspace.open(root));
  } finally {
    await rm(root, { recursive: true, force: true });
  }
}

async function rigAll(workspace: Workspace): Promise<Measurement[]> {
  const host = inContainers(new Runtime(workspace, { jobs: JOBS }));
  const policy = await openPolicy(parsePolicy("simulated:0.1", "user"), workspace);
  const rates: number[] = [];
  const rollouts: number[] = [];
  const folders = await findTasks(workspace.root);
  for (const folder of folders) {
    const tasks = [await loadTask(folder)];
    const { proposals, skipped, errors, spent } = await rig(
      host,
      { tasks, policy },
      silentOperation(),
    );
    rollouts.push(spent.rollouts);
    const proposal = proposals.find(({ status }) => status === "ready");
    if (!proposal) {
      const reason = errors[0]?.failure.message ?? skipped[0]?.reason ?? proposals[0]?.summary;
      console.log(`${path.basename(folder)}: no harness. ${reason ?? ""}`);
      continue;
    }
    const harness = await loadHarness(proposal.folder);
    const { trials } = await runJob(host, { tasks, policy, harness, ...FRESH }, silentOperation());
    const rewards = rewardsOf(trials);
    const rate = mean(rewards) ?? 0;
    rates.push(rate);
    console.log(
      `${path.basename(folder)}: ${proposal.title}. ${spent.rollouts} rollouts to rig. ` +
        `${proposal.summary} Fresh rate ${rate.toFixed(2)} in ${rewards.length}.`,
    );
  }
  const missed = folders.length - rates.filter((rate) => rate >= 0.3 && rate <= 0.7).length;
  return [
    {
      name: "Samples with no harness in 0.3 to 0.7, simulated:0.1",
      samples: [missed],
      unit: "tasks",
      target: 1,
    },
    { name: "Pass rate on 100 fresh rollouts", samples: rates, unit: "" },
    { name: "Rollouts to rig a task", samples: rollouts, unit: "" },
  ];
}
