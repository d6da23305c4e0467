import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import v8 from "node:v8";
import vm from "node:vm";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import { connect } from "../../extension/core/sandbox/docker/connection";
import { LABELS, sandboxLabels } from "../../extension/core/sandbox/docker/owner";
import { removeLabelled } from "../../extension/core/sandbox/docker/removal";
import { silentOperation } from "../../extension/core/workspace/operation";
import { type Measurement, time } from "./measure";
import { requireWins, withTrivialTask } from "./scene";

const JOBS = 10;
const EPISODES = 100;
/** Idle connections to the engine close by themselves within this time. */
const SETTLE_MS = 6000;

async function heldNow(): Promise<{ mib: number; files: number; handles: number }> {
  await sleep(SETTLE_MS);
  v8.setFlagsFromString("--expose-gc");
  vm.runInNewContext("gc(); gc()");
  const { heapUsed, external } = process.memoryUsage();
  return {
    mib: (heapUsed + external) / 1024 ** 2,
    files: fs.readdirSync("/dev/fd").length,
    handles: process.getActiveResourcesInfo().length,
  };
}

/** One process runs job after job, as the editor does. */
export function run(): Promise<Measurement[]> {
  return withTrivialTask(async (host, task) => {
    // Unlike the oracle, it works through the shell.
    const policy = await openPolicy("simulated:1", host.workspace);
    const runOne = async (trials = EPISODES): Promise<void> => {
      const job = await runJob(host, { tasks: [task], policy, trials }, silentOperation());
      requireWins(job.trials, trials);
    };
    await runOne(20);
    const before = await heldNow();
    const seconds = await time(JOBS, runOne);
    const after = await heldNow();

    const { docker } = await connect();
    const left = await removeLabelled(
      docker,
      `${LABELS.owner}=${sandboxLabels("")[LABELS.owner] ?? ""}`,
    );
    const none = (name: string, count: number): Measurement => ({
      name,
      samples: [count],
      unit: "",
      target: 0,
    });
    return [
      { name: `${EPISODES} episodes, ${JOBS} times over`, samples: seconds, unit: "s" },
      none("Containers, networks and volumes left", left.length),
      none("Open files gained", after.files - before.files),
      none("Timers and sockets gained", after.handles - before.handles),
      { name: "Memory gained", samples: [after.mib - before.mib], unit: "MiB", target: 5 },
    ];
  });
}
