// Running rollouts into a job, and going on with one.
import type { EnvironmentWrapper } from "../environment/environment";
import type { Runtime } from "../environment/runtime";
import { taskPaths } from "../harness/load";
import type { ModelAccess } from "../model/open";
import type { PolicySpec } from "../policy/spec";
import { type CostEstimate, estimateCost } from "../rollout/estimate";
import { inContainers } from "../rollout/host";
import { type JobRequest, resumeJob, runJob } from "../rollout/job";
import { openPolicy } from "../rollout/open-policy";
import { stopsJob } from "../rollout/outage";
import type { JobWatcher } from "../rollout/trial";
import { findJob, type Job } from "../runs/jobs/jobs";
import { resumeAction } from "../runs/jobs/resume-action";
import type { Trial } from "../runs/jobs/trials";
import { type Statistics, statisticsOf } from "../runs/rates/statistics";
import { noTaskNamed } from "../task/discover";
import type { Task } from "../task/task";
import { groupBy } from "../util/group";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { openHarness } from "./harness";
import { type Context, loadTasks, type Unreadable } from "./load-tasks";

export interface RunSubject {
  tasks: Task[];
  harness?: EnvironmentWrapper;
  /** Each is reported as a task with one error. */
  unreadable?: Unreadable[];
}

export interface RunInput
  extends RunSubject, Pick<JobRequest, "policy" | "trials" | "seed" | "limits"> {
  /** Stops each task once its rate is clearly below, in or above the band. */
  adaptive?: boolean;
}

export interface PlannedRun extends JobRequest, RunSubject {
  /** Unset for a policy that calls no live model. */
  estimate?: CostEstimate;
}

/** What a trial shares with a task that could not be read. */
export type TrialResult = Partial<Trial> &
  Pick<Trial, "reward" | "steps" | "promptTokens" | "completionTokens" | "costUsd">;

export interface JobReport {
  job: Job;
  tasks: { path: string; trials: TrialResult[]; statistics: Statistics }[];
  /** Of all the job's trials. */
  statistics: Statistics;
  /** It has a result, and no outage kept trials from starting. */
  isComplete: boolean;
  resume: ReturnType<typeof resumeAction>;
}

/** Without paths, a harness runs on the task that it was made for. */
export async function loadRunSubject(
  context: Context,
  paths: string[],
  harnessFolder?: string,
): Promise<RunSubject> {
  const harness = harnessFolder ? await openHarness(context.workspace, harnessFolder) : undefined;
  const given = taskPaths(paths, harness);
  if (!given.length) throw noTaskNamed();
  return { ...(await loadTasks(given, context)), harness };
}

/** Runs nothing. */
export async function planRun(
  workspace: Workspace,
  { adaptive, ...input }: RunInput,
): Promise<PlannedRun> {
  const request = { ...input, band: adaptive ? workspace.settings.band : undefined };
  return { ...request, estimate: await estimateCost(workspace, request) };
}

export async function startRun(
  runtime: Runtime,
  run: PlannedRun,
  operation: Operation,
): Promise<JobReport> {
  const job = await runJob(inContainers(runtime), run, operation);
  return reportOf(runtime.workspace, job, run.unreadable);
}

export interface ResumeInput extends JobWatcher {
  /** A job's name or folder. */
  job: string;
  retryErrors?: boolean;
  /** By default the job's own, which as a file of the workspace may not start a command. */
  policy?: PolicySpec;
  access?: ModelAccess;
}

export async function resumeRun(
  runtime: Runtime,
  input: ResumeInput,
  operation: Operation,
): Promise<JobReport> {
  const { workspace } = runtime;
  const folder = await findJob(workspace, input.job);
  const policy = input.policy && (await openPolicy(input.policy, workspace, input.access));
  const job = await resumeJob(inContainers(runtime), { ...input, folder, policy }, operation);
  return reportOf(workspace, job);
}

const NOT_RUN = {
  reward: null,
  steps: 0,
  promptTokens: null,
  completionTokens: null,
  costUsd: null,
};

export function reportOf(
  { settings }: Workspace,
  job: Job,
  unreadable: Unreadable[] = [],
): JobReport {
  const band = job.plan?.band ?? settings.band;
  const byTask = groupBy(job.trials, (trial) => trial.task.path);
  const tasks = [
    ...(job.plan?.tasks ?? []).map(({ path }) => ({ path, trials: byTask.get(path) ?? [] })),
    ...unreadable.map(({ path, failure }) => ({ path, trials: [{ ...NOT_RUN, failure }] })),
  ];
  const statistics = statisticsOf(job.trials, band);
  return {
    job,
    tasks: tasks.map((task) => ({ ...task, statistics: statisticsOf(task.trials, band) })),
    statistics,
    isComplete: statistics.count > 0 && !job.trials.some(({ failure }) => stopsJob(failure)),
    resume: resumeAction(job),
  };
}
