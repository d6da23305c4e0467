import { type Environment, type EnvironmentWrapper, isSubmit } from "../environment/environment";
import { loadHarness } from "../harness/load";
import { planPolicy } from "../policy/spec";
import type { Job } from "../runs/jobs/jobs";
import { readTrajectory, type Trajectory } from "../runs/trajectory/read";
import { actionsOf } from "../runs/trajectory/steps";
import { trialOf } from "../runs/views/trajectory-view";
import type { Trial } from "../runs/jobs/trials";
import { loadTask, type Task } from "../task/task";
import { TaskTracker } from "../task/tracker";
import { EnvwrightError } from "../errors/errors";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { folderOf } from "./follow";
import type { EpisodeHost } from "./host";
import { runJob } from "./job";
import { replayOf } from "./open-policy";
import type { JobWatcher } from "./trial";
import { turnByTurn } from "./turn-by-turn";

export interface ReplayRequest {
  /** An ATIF file, or a trial's folder. */
  trajectory: string;
  /** By default, the task and the harness that the trajectory names, as they are now. */
  task?: Task;
  harness?: EnvironmentWrapper;
}

interface Replay {
  trajectory: Trajectory;
  earlier?: Trial;
  task: Task;
  harness?: EnvironmentWrapper;
  /** Hooks draw their random numbers from it, so a replay needs the same one. */
  seed: number;
}

async function loadReplay(workspace: Workspace, request: ReplayRequest): Promise<Replay> {
  const trajectory = await readTrajectory(request.trajectory);
  const earlier = await trialOf(trajectory, request.trajectory);
  const harnessPath = earlier?.harness && workspace.resolve(earlier.harness.path);
  return {
    trajectory,
    earlier,
    task: request.task ?? (await taskOf(workspace, earlier)),
    harness: request.harness ?? (harnessPath ? await loadHarness(harnessPath) : undefined),
    seed: trajectory.head.extra?.envwright?.seed ?? 0,
  };
}

async function taskOf(workspace: Workspace, trial: Trial | undefined): Promise<Task> {
  const place = trial?.task.path;
  const folder = trial && folderOf(workspace, await TaskTracker.read(workspace), trial.task);
  if (folder) return loadTask(folder);
  throw new EnvwrightError(
    "which-task",
    place ? `The trajectory's task is not at ${place}.` : "The trajectory names no task.",
    "Name the task yourself.",
    { action: { kind: "set-option", option: "task", value: "FOLDER" } },
  );
}

/**
 * Replays a trajectory's commands against the task as it is now, into a job of one trial. That
 * counts as a replay, not as a rollout of the agent, which might act otherwise on an edited task.
 */
export async function regrade(
  host: EpisodeHost,
  request: ReplayRequest & JobWatcher,
  operation: Operation,
): Promise<{ earlier?: Trial; job: Job; trial: Trial }> {
  const { trajectory, earlier, task, harness, seed } = await loadReplay(host.workspace, request);
  const spec = { name: `replay:${trajectory.file}`, origin: "user" } as const;
  const { identity } = await planPolicy(spec, host.workspace);
  const policy = turnByTurn(replayOf(trajectory, identity));
  const job = await runJob(
    host,
    { ...request, tasks: [task], policy, harness, trials: 1, episodeSeed: seed },
    operation,
  );
  return { earlier, job, trial: job.trials[0] as Trial };
}

export interface LiveEpisode<Plain> {
  /** With its harness. Whoever asked for it must close it. */
  environment: Environment;
  /** The unharnessed environment of the current leg, whose `openTerminal` gives a shell. */
  plain: Plain;
  task: Task;
}

/** Replays up to and with the step of that number, and leaves the episode open. Takes no slot. */
export async function replayTo<Plain extends Environment>(
  host: EpisodeHost<Plain>,
  request: ReplayRequest & { step: number },
  operation: Operation,
): Promise<LiveEpisode<Plain>> {
  const { trajectory, task, harness, seed } = await loadReplay(host.workspace, request);
  const { actions, warnings } = actionsOf(trajectory.steps.slice(0, request.step));
  for (const message of warnings) operation.report({ type: "note", message });
  const withSolution = trajectory.head.extra?.envwright?.withSolution;
  let plain = host.open(task, { withSolution }, operation);
  const openAnother = (each: Task): Plain => (plain = host.open(each, { withSolution }, operation));
  const environment = harness ? harness.wrap(task, openAnother) : plain;
  try {
    await environment.reset(seed);
    for (const [done, action] of actions.entries()) {
      operation.signal.throwIfAborted();
      operation.report({ type: "progress", done, total: actions.length, message: "Replaying" });
      // The last submit would only close the episode in which the shell is wanted.
      if (
        isSubmit(action) &&
        done === actions.length - 1 &&
        !environment.state().hasNextInstruction
      )
        break;
      if ((await environment.step(action)).done) break;
    }
    return { environment, plain, task: environment.state().task ?? task };
  } catch (error) {
    await environment.close();
    throw error;
  }
}
