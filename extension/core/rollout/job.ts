import { randomInt } from "node:crypto";
import type { EnvironmentWrapper } from "../environment/environment";
import { loadHarness } from "../harness/load";
import type { ModelAccess } from "../model/open";
import { type PolicyIdentity, storedSpec } from "../policy/policy";
import { argumentsOf, parseSetup, withJobSetup, withParts } from "../policy/setup";
import { parsePolicy } from "../policy/spec";
import { type Job, readJob, requireIdle } from "../runs/jobs/jobs";
import { type JobPlan, type Limits, RECORD_VERSION, taskRef } from "../runs/jobs/records";
import { hasCurrentRewardKey, type Trial } from "../runs/jobs/trials";
import { createJob, type OwnJob, saveJob, setAside } from "../runs/jobs/write-job";
import { loadTask, type Task } from "../task/task";
import { TaskTracker } from "../task/tracker";
import { EnvwrightError } from "../errors/errors";
import { groupBy } from "../util/group";
import { withLock } from "../files/lock";
import type { Operation } from "../util/operation";
import type { Band } from "../workspace/settings";
import type { Workspace } from "../workspace/workspace";
import type { Agent } from "./agent";
import { resolveLimits } from "./episode";
import { followerOf, isCurrentHarness } from "./follow";
import type { EpisodeHost } from "./host";
import { openPolicy } from "./open-policy";
import { JobRunner } from "./job-runner";
import type { JobWatcher } from "./trial";

const MOST_ADAPTIVE_TRIALS = 60;
const MOST_TRIALS = 1_000_000;

export interface JobRequest extends JobWatcher {
  /** From any folder, in the workspace or not. */
  tasks: Task[];
  policy: Agent;
  harness?: EnvironmentWrapper;
  /** For each task. With `band`, the most. */
  trials?: number;
  /** Random unless given, so that a second run adds fresh rollouts. */
  seed?: number;
  /** Gives every episode this very seed, to repeat an earlier one. */
  episodeSeed?: number;
  limits?: Limits;
  /** Makes the job adaptive: a task stops once its rate is clearly below, in or above this. */
  band?: Band;
}

export function trialsPerTask({ settings }: Workspace, request: JobRequest): number {
  const usual = request.band ? MOST_ADAPTIVE_TRIALS : settings.run.trials;
  return request.trials ?? usual;
}

/** Runs tasks by trials into a new Harbor job. A cancel throws, and leaves a job that can resume. */
export async function runJob(
  host: EpisodeHost,
  request: JobRequest,
  operation: Operation,
): Promise<Job> {
  const { workspace } = host;
  const { tasks, policy, harness, band, episodeSeed } = request;
  const plan: JobPlan = {
    version: RECORD_VERSION,
    tasks: tasks.map((task) => taskRef(workspace, task)),
    policy: withJobSetup(policy.identity, workspace.settings, request),
    harness: harness && taskRef(workspace, harness),
    trials: trialsPerTask(workspace, request),
    seed: request.seed ?? randomInt(2 ** 31),
    episodeSeed,
    limits: resolveLimits(request, workspace.settings),
    band,
  };
  if (plan.trials * tasks.length > MOST_TRIALS) {
    throw new EnvwrightError(
      "too-large",
      `One job holds at most ${MOST_TRIALS} trials.`,
      "Run fewer tasks or trials at a time.",
    );
  }
  await policy.check(host, { tasks, harness });
  for (const message of policy.warnings ?? []) operation.report({ type: "note", message });
  const job = await createJob(workspace, plan);
  return new JobRunner({ ...request, host, job }, tasks, operation).run();
}

export interface ResumeRequest extends JobWatcher {
  folder: string;
  retryErrors?: boolean;
  /** Needed for a policy that only the user may name, such as a command. */
  policy?: Agent;
  access?: ModelAccess;
}

/** Runs what a job lacks. An episode that was cut short starts again. */
export async function resumeJob(
  host: EpisodeHost,
  request: ResumeRequest,
  operation: Operation,
): Promise<Job> {
  // Of two that resume at once, the second must find the job running.
  const runner = await withLock(request.folder, () => claimJob(host, request, operation));
  return runner.run();
}

async function claimJob(
  host: EpisodeHost,
  request: ResumeRequest,
  operation: Operation,
): Promise<JobRunner> {
  const { workspace } = host;
  const found = await readJob(request.folder);
  const plan = planOf(found);
  requireIdle(found);
  const opened =
    request.policy ??
    (await openPolicy(parsePolicy(plan.policy.name, "workspace"), workspace, request.access));
  // An older job has a command's key in its name.
  const name = storedSpec(plan.policy.name);
  if (name !== opened.identity.name || plan.policy.hash !== opened.identity.hash)
    throw outdated(`The policy ${name}`);
  if (argumentsOf(plan.policy) !== argumentsOf(opened.identity))
    throw outdated(`The set-up of ${name}`);
  const tracker = await TaskTracker.read(workspace);
  const harness = plan.harness && (await loadHarness(workspace.resolve(plan.harness.path)));
  if (harness && !isCurrentHarness(harness, plan.harness?.hash ?? "", tracker))
    throw outdated(`The harness ${harness.name}`);
  const follow = followerOf(workspace, tracker, plan.tasks);
  const planned = plan.tasks.map(follow);

  const isKept = (trial: Trial): boolean =>
    trial.finished && trial.index !== undefined && !(request.retryErrors && trial.failure);
  const kept = found.trials.filter(isKept).map((trial) => ({ ...trial, task: follow(trial.task) }));
  const policy = { ...opened, identity: resumedAs({ ...plan.policy, name }, opened, kept) };
  // It throws if the model's price is gone, without which the job's budget could not hold.
  resolveLimits({ limits: plan.limits, policy }, workspace.settings);
  if (!kept.every((trial) => hasCurrentRewardKey(trial, workspace.settings)))
    throw outdated("The setting reward_key");
  const keptByTask = groupBy(kept, (trial) => trial.task.path);
  const tasks: Task[] = [];
  for (const { path, hash } of planned) {
    if ((keptByTask.get(path)?.length ?? 0) >= plan.trials) continue;
    const task = await loadTask(workspace.resolve(path));
    if (!tracker.isCurrent(task, hash) && task.filesHash !== hash)
      throw outdated(`The task ${path}`);
    tasks.push(task);
  }
  await policy.check(host, { tasks, harness });
  for (const trial of found.trials) if (!isKept(trial)) await setAside(trial);
  const job: OwnJob = {
    ...found,
    plan: {
      ...plan,
      tasks: planned,
      policy: policy.identity,
      harness: harness && taskRef(workspace, harness),
    },
    trials: kept,
    status: "running",
    failure: undefined,
  };
  await saveJob(job);
  return new JobRunner({ ...request, host, job, policy, harness }, tasks, operation);
}

/** A job keeps its budgets. It may move to another endpoint only while it has no result. */
function resumedAs(then: PolicyIdentity, { identity }: Agent, kept: Trial[]): PolicyIdentity {
  if (then.setup === undefined) return then;
  const endpointOf = ({ setup }: PolicyIdentity): string | undefined =>
    parseSetup(setup).get("endpoint");
  const now = endpointOf(identity);
  const other = kept.find(({ reward, policy }) => reward !== null && endpointOf(policy) !== now);
  if (!other) return withParts(then, [["endpoint", now]]);
  throw new EnvwrightError(
    "job-outdated",
    `The job ran on the endpoint ${endpointOf(other.policy) ?? "of another program"}, so results from ${now ?? "this one"} would not belong with it.`,
    "Set that endpoint up again, or start a new run.",
  );
}

function planOf({ name, plan, failure }: Job): JobPlan {
  if (plan) return plan;
  if (failure) throw EnvwrightError.from(failure);
  throw new EnvwrightError(
    "foreign-job",
    `Envwright did not start the job ${name}.`,
    "Resume it with the tool that did.",
  );
}

function outdated(what: string): EnvwrightError {
  return new EnvwrightError(
    "job-outdated",
    `${what} is not what it was when the job began, so the results would not belong together.`,
    "Undo the change, or start a new run.",
  );
}
