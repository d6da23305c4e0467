import type { EnvironmentWrapper } from "../environment/environment";
import type { Grade, StepGrade } from "../environment/grade";
import { REWARD_NAME } from "../environment/rewards";
import {
  type TrialConfig,
  type JobPlan,
  RECORD_VERSION,
  type TaskRef,
  taskRef,
} from "../runs/jobs/records";
import { toAtifStep } from "../runs/trajectory/steps";
import type { StepView } from "../runs/views/step-view";
import type { AtifStep } from "../runs/trajectory/atif";
import type { Trial } from "../runs/jobs/trials";
import type { OwnJob } from "../runs/jobs/write-job";
import { TrialWriter } from "../runs/jobs/write-trial";
import type { Task } from "../task/task";
import { describeFailure, type Failure, toFailure } from "../errors/errors";
import type { Operation } from "../util/operation";
import { hashText } from "../files/tree";
import type { Agent } from "./agent";
import { type Episode, episodeOf } from "./episode";
import type { EpisodeHost } from "./host";

export interface JobWatcher {
  /** The job's folder exists, and no trial has begun. */
  onJob?: (job: OwnJob) => void;
  /** Called when a trial begins, and again when it has `finished`. */
  onTrial?: (trial: Trial) => void;
  onStep?: (trial: Trial, step: StepView) => void;
}

/** A job with all that it names opened. */
export interface OpenJob extends JobWatcher {
  host: EpisodeHost;
  job: OwnJob;
  policy: Agent;
  harness?: EnvironmentWrapper;
}

function trialConfigOf(
  plan: JobPlan,
  task: TaskRef,
  index: number,
  withSolution: boolean,
): TrialConfig {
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

function failedEpisode(failure: Failure, steps: number, seconds: number): Episode {
  const unknown = { promptTokens: null, completionTokens: null, costUsd: null };
  const grade = { reward: null, failure, stepGrades: [] };
  return episodeOf(grade, { ending: "error", steps, ...unknown, seconds });
}

/** Set only where the setting chose the score among several, since no other reward depends on it. */
function rewardKeyOf({ stepGrades }: Grade, key: string | undefined): string | undefined {
  const wasChosen = ({ rewards = {}, flags }: StepGrade): boolean =>
    flags.some(({ rule }) => rule === "reward-key") &&
    Object.keys(rewards).filter((name) => name !== REWARD_NAME).length > 1;
  return stepGrades.some(wasChosen) ? key : undefined;
}

/** Runs an episode into a trial's folder. With `outage` it only records that failure. */
export async function runTrial(
  { host, job, policy, harness, onTrial, onStep }: OpenJob,
  { task, index, outage }: { task: Task; index: number; outage?: Failure },
  operation: Operation,
): Promise<Trial> {
  const trialConfig = trialConfigOf(
    job.plan,
    taskRef(host.workspace, task),
    index,
    policy.needsSolution,
  );
  const writer = new TrialWriter(job.folder, trialConfig);
  try {
    const begun = await writer.begin();
    onTrial?.(begun);
    let turns = 0;
    const addStep = async (step: AtifStep): Promise<void> => {
      if (step.source === "agent") turns++;
      const view = await writer.add(step);
      onStep?.(begun, view);
    };
    const addRemark = (message: string): Promise<void> =>
      addStep(toAtifStep({ source: "system", startedAt: Date.now(), message }, 0));

    const episode = { task, harness, seed: trialConfig.seed, limits: job.plan.limits, addStep };
    const start = Date.now();
    const { outcome, grade } = outage
      ? failedEpisode(outage, 0, 0)
      : await policy
          .run(host, episode, operation)
          .catch((error: unknown) =>
            failedEpisode(toFailure(error), turns, (Date.now() - start) / 1000),
          );
    operation.signal.throwIfAborted();
    if (outcome.failure && outcome.ending === "error")
      await addRemark(describeFailure(outcome.failure));
    // ATIF has no trajectory without a step.
    if (!writer.steps) await addRemark("The agent left no record of its steps.");
    const rewardKey = rewardKeyOf(grade, host.workspace.settings.reward_key);
    const trial = await writer.finish({ ...outcome, rewardKey }, grade);
    onTrial?.(trial);
    return trial;
  } finally {
    await writer.close();
  }
}
