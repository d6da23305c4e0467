import { parsePolicy } from "../../extension/core/policy/spec";
import { runJob } from "../../extension/core/rollout/job";
import { openPolicy } from "../../extension/core/rollout/open-policy";
import { silentOperation } from "../../extension/core/util/operation";
import { gainedSince, heldNow } from "./held";
import { type Measurement, time } from "./measure";
import { requireWins, withTrivialTask } from "./scene";

const JOBS = 10;
const EPISODES = 100;

/** One process runs job after job, as the editor does. */
export function run(): Promise<Measurement[]> {
  return withTrivialTask(async (host, task) => {
    // Unlike the oracle, it works through the shell.
    const policy = await openPolicy(parsePolicy("simulated:1", "user"), host.workspace);
    const runOne = async (trials = EPISODES): Promise<void> => {
      const job = await runJob(host, { tasks: [task], policy, trials }, silentOperation());
      requireWins(job.trials, trials);
    };
    await runOne(20);
    const before = await heldNow();
    const seconds = await time(JOBS, runOne);
    return [
      { name: `${EPISODES} episodes, ${JOBS} times over`, samples: seconds, unit: "s" },
      ...(await gainedSince(before)),
    ];
  });
}
