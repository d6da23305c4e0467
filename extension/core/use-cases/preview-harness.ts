// Trying a harness without an agent: by hand, or on a recorded trajectory.
import type { Runtime } from "../environment/runtime";
import { type Harness, taskOfHarness } from "../harness/load";
import { type DryRun, dryRun } from "../harness/preview/dry-run";
import { PlaySession } from "../harness/preview/play";
import { inContainers } from "../rollout/host";
import { readTrajectory } from "../runs/trajectory/read";
import { callsOf, recordedTurns } from "../runs/views/calls";
import { type TaskReference, TaskTracker } from "../task/tracker";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export { describeDryRun } from "../harness/preview/dry-run-text";
export { formatLines } from "../harness/preview/play";

export interface PreviewOptions {
  /** A path as the user typed it. By default the harness's own task. */
  task?: string;
  seed?: number;
}

/** Starts an episode in which the user is the agent. The caller closes it. */
export async function startPlay(
  runtime: Runtime,
  harness: Harness,
  options: PreviewOptions,
  operation: Operation,
): Promise<PlaySession> {
  const { workspace } = runtime;
  const host = inContainers(runtime);
  const task = await taskOfHarness(harness, options.task && workspace.locate(options.task));
  return PlaySession.start(harness, task, {
    open: (leg, own) => host.open(leg, own, operation),
    seed: options.seed ?? 0,
    maxSteps: harness.maxSteps ?? workspace.settings.run.max_steps,
  });
}

/** Takes an ATIF file or a trial's folder, of any agent. The trial's task and seed are the fallback. */
export async function dryRunTrajectory(
  workspace: Workspace,
  harness: Harness,
  trajectory: string,
  options: PreviewOptions = {},
): Promise<DryRun> {
  const { head, steps } = await readTrajectory(workspace.locate(trajectory));
  const trial = head.extra?.envwright;
  const folder = options.task
    ? workspace.locate(options.task)
    : (harness.taskFolder ?? (trial && (await folderNow(workspace, trial.task))));
  const task = await taskOfHarness(harness, folder);
  return dryRun(harness, task, recordedTurns(callsOf(steps)), options.seed ?? trial?.seed);
}

async function folderNow(workspace: Workspace, task: TaskReference): Promise<string> {
  return (await TaskTracker.read(workspace)).find(task)?.folder ?? workspace.resolve(task.path);
}
