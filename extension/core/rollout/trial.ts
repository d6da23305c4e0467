import type { EnvironmentWrapper } from "../environment/environment";
import type { Policy } from "../policy/policy";
import {
  type Binding,
  type JobPlan,
  RECORD_VERSION,
  type TaskRef,
  taskRef,
} from "../runs/jobs/records";
import type { StepView } from "../runs/views/step-view";
import type { EpisodeStep } from "../runs/trajectory/steps";
import type { Trial } from "../runs/jobs/trials";
import type { OwnJob } from "../runs/jobs/write-job";
import { TrialWriter } from "../runs/jobs/write-trial";
import type { Task } from "../task/task";
import { describeFailure, type Failure } from "../errors/errors";
import type { Operation } from "../util/operation";
import { hashText } from "../files/tree";
import { type Episode, runEpisode } from "./episode";
import type { EpisodeHost } from "./host";

export interface JobWatcher {
  /** The job's folder exists, and no trial has begun. */
  onJob?: (job: OwnJob) => void;
  /** Called when a trial begins, and again when it has `finished`. */
  onTrial?: (trial: Trial) => void;
  onStep?: (trial: Trial, step: StepView) => void;
}

/** A job with all that it names opened. */
export interface JobSetting extends JobWatcher {
  host: EpisodeHost;
  job: OwnJob;
  policy: Policy;
  harness?: EnvironmentWrapper;
}

function bind(plan: JobPlan, task: TaskRef, index: number, withSolution: boolean): Binding {
  const { policy, harness } = plan;
  // The same seed gives the same simulated rollout, and a recording always gives the same ones.
  const draws = new Map([
    ["simulated", `${plan.seed}/${index}`],
    ["recorded", `${index}`],
  ]);
  const ownSeed = parseInt(hashText(`${plan.seed} ${task.name} ${index}`).slice(0, 8), 16) >>> 1;
  return {
    version: RECORD_VERSION,
    task,
    policy,
    harness,
    index,
    seed: plan.episodeSeed ?? ownSeed,
    draw: draws.get(policy.kind),
    withSolution,
    startedAt: new Date().toISOString(),
  };
}

function notStarted(failure: Failure): Episode {
  const nothing = {
    steps: 0,
    seconds: 0,
    promptTokens: null,
    completionTokens: null,
    costUsd: null,
  };
  return {
    grade: { reward: null, failure, legs: [] },
    outcome: { reward: null, failure, ending: "error", ...nothing },
  };
}

/** Runs an episode into a trial's folder. With `doom` it only records that failure. */
export async function runTrial(
  { host, job, policy, harness, onTrial, onStep }: JobSetting,
  { task, index, doom }: { task: Task; index: number; doom?: Failure },
  operation: Operation,
): Promise<Trial> {
  const binding = bind(job.plan, taskRef(host.workspace, task), index, policy.needsSolution);
  const writer = new TrialWriter(job.folder, binding);
  try {
    const begun = await writer.begin();
    onTrial?.(begun);
    const record = async (step: EpisodeStep): Promise<void> => {
      const view = await writer.add(step);
      onStep?.(begun, view);
    };
    const { seed } = binding;
    const request = { task, policy, harness, seed, limits: job.plan.limits };
    const { outcome, grade } = doom
      ? notStarted(doom)
      : await runEpisode(host, { ...request, onStep: record }, operation);
    if (outcome.failure && outcome.ending === "error") {
      const message = describeFailure(outcome.failure);
      await record({ source: "system", startedAt: Date.now(), message });
    }
    const trial = await writer.finish(outcome, grade);
    onTrial?.(trial);
    return trial;
  } finally {
    await writer.close();
  }
}
