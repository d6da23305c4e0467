// A task in a harness, as the checks of a harness see it.
import { isHarnessFault } from "../../errors/causes";
import type { Failure } from "../../errors/errors";
import { findingIn } from "../../harness/lint";
import type { Harness } from "../../harness/load";
import type { Policy } from "../../policy/policy";
import { runEpisode } from "../../rollout/episode";
import type { EpisodeHost } from "../../rollout/host";
import type { Limits, Outcome } from "../../runs/jobs/records";
import type { Trial } from "../../runs/jobs/trials";
import type { EpisodeStep } from "../../runs/trajectory/steps";
import { findingFrom } from "../../task/finding";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { type CheckReport, couldNotJudge, report } from "../check";

export interface HarnessedTask {
  host: EpisodeHost;
  task: Task;
  harness: Harness;
  /** The trials that passed in this harness. Default: those of the workspace's jobs. */
  wins?: Pick<Trial, "name" | "policy" | "folder">[];
  operation: Operation;
}

export async function play(
  { host, task, harness, operation }: HarnessedTask,
  policy: Policy,
  steps: EpisodeStep[] = [],
  limits?: Limits,
): Promise<Outcome> {
  const onStep = (step: EpisodeStep): void => void steps.push(step);
  const request = { task, policy, harness, limits, onStep };
  return (await host.withSlot(() => runEpisode(host, request, operation))).outcome;
}

export function reportOnFailure(failure: Failure, { folder }: Harness): CheckReport {
  if (!isHarnessFault(failure)) return couldNotJudge(failure);
  return report("", { findings: [findingIn(folder, findingFrom(failure, "fail"))] });
}
