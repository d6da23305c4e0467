import { labelOf, type PolicyIdentity } from "../../policy/policy";
import type { Measured } from "../../review/proposals/proposal";
import type { Job } from "../../runs/jobs/jobs";
import { isRateOf, type Rate, type RatedTask, readRates } from "../../runs/rates/rates";
import type { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";

export type RatedPolicy = { name: string } & Pick<Measured, "label">;

/** For what `ratesOfPolicy` gives. */
export function ratedPolicy(name: string | undefined, [rate]: Rate[]): RatedPolicy | undefined {
  return name === undefined ? undefined : { name, label: rate && labelOf(rate.policy) };
}

/** Undefined where the rate is missing or stale, or its rewards lie outside 0 to 1. */
export function measuredOf(rate?: Rate): Measured | undefined {
  if (!rate?.interval || rate.passRate === null) return undefined;
  const { passRate, count, interval, cheats, doubts, policy } = rate;
  return {
    rate: passRate,
    trials: count,
    interval,
    cheats,
    doubts,
    policy: policy.name,
    label: labelOf(policy),
  };
}

/** Gives a way to look up each of `tasks`' plain rate under a label, or under a policy as it runs now. */
export async function readMeasured(
  workspace: Workspace,
  tasks: RatedTask[],
  policy: string | PolicyIdentity,
  jobs?: Job[],
  tracker?: TaskTracker,
): Promise<(task: RatedTask) => Measured | undefined> {
  const rates = new Map(
    (await readRates(workspace, tasks, jobs, tracker))
      .filter((rate) => !rate.harness && isRateOf(rate, policy))
      .map((rate) => [`${rate.task.hash} ${rate.task.path}`, rate]),
  );
  return ({ folder, hash }) => measuredOf(rates.get(`${hash} ${workspace.relative(folder)}`));
}
