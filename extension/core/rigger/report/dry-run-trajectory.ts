import { type DryRun, dryRun, type RecordedTurn } from "../../harness/preview/dry-run";
import { type Harness, taskOfHarness } from "../../harness/load";
import type { AtifStep } from "../../runs/trajectory/atif";
import { readTrajectory } from "../../runs/trajectory/read";
import { StepViewer } from "../../runs/views/step-view";
import { actionsOf } from "../../runs/trajectory/steps";
import type { Workspace } from "../../workspace/workspace";

/**
 * Passes an ATIF file or a trial's folder, of any agent, through a harness. Unless they are given,
 * the task is the harness's or else the trial's, and the seed is the trial's.
 */
export async function dryRunTrajectory(
  workspace: Workspace,
  harness: Harness,
  trajectory: string,
  options: { task?: string; seed?: number } = {},
): Promise<DryRun> {
  const { head, steps } = await readTrajectory(workspace.resolve(trajectory));
  const trial = head.extra?.envwright;
  const named = options.task ?? harness.taskFolder ?? trial?.task.path;
  const task = await taskOfHarness(harness, named && workspace.resolve(named));
  return dryRun(harness, task, turnsOf(steps), options.seed ?? trial?.seed);
}

function turnsOf(steps: AtifStep[]): RecordedTurn[] {
  const viewer = new StepViewer();
  return steps.flatMap((step) => {
    const { source, output, exitCode, harness } = viewer.view(step);
    // A step that a harness blocked when it was recorded has no answer of the task's.
    const result = harness ? (harness.raw ?? { output: "", exitCode: 0 }) : { output, exitCode };
    return source === "agent"
      ? actionsOf([step]).actions.map((action) => ({ action, result }))
      : [];
  });
}
