// Reading a rollout, and setting two side by side.
import path from "node:path";
import { isInside } from "../files/files";
import type { LayerView } from "../harness/view";
import { readJob } from "../runs/jobs/jobs";
import type { Trial } from "../runs/jobs/trials";
import { type Alignment, alignSteps } from "../runs/views/compare";
import { readTrajectoryView, type TrajectoryView } from "../runs/views/trajectory-view";
import { TaskTracker } from "../task/tracker";
import type { Workspace } from "../workspace/workspace";

export { rerunOf, resumeFileOf } from "../runs/jobs/rerun";
export { sumKnown } from "../runs/rates/statistics";
export { laneStep } from "../runs/views/lanes";
export { readTrajectoryView } from "../runs/views/trajectory-view";

export type Comparison = Alignment & Record<"left" | "right", TrajectoryView>;

export async function compareTrajectories(
  leftFile: string,
  rightFile: string,
): Promise<Comparison> {
  const [left, right] = [await readTrajectoryView(leftFile), await readTrajectoryView(rightFile)];
  return { ...alignSteps(left.steps, right.steps), left, right };
}

export async function isRunning(trial: Trial | undefined): Promise<boolean> {
  if (!trial || trial.finished) return false;
  const job = await readJob(path.dirname(trial.folder)).catch(() => undefined);
  return job?.status === "running";
}

export interface StackView {
  /** Innermost first, each with the steps at which it stepped in. */
  layers: (LayerView & { firedAt: number[] })[];
  /** The harness was edited after this rollout, so its layers may not be those that ran. */
  isStale: boolean;
}

/** The rollout's task and harness as they are now, if they lie in this workspace. */
export async function readTrialSubject(
  workspace: Workspace,
  { trial, steps }: TrajectoryView,
): Promise<{ taskFolder?: string; stack?: StackView }> {
  if (!trial) return {};
  const { folderOf, isCurrentHarness } = await import("../rollout/follow");
  // A live page asks after every step, which is too often to list thousands of tasks.
  const tracker = (await isRunning(trial)) ? undefined : await TaskTracker.read(workspace);
  const ifInside = (folder?: string): string | undefined =>
    folder && isInside(workspace.root, folder) ? folder : undefined;
  const taskFolder = ifInside(
    tracker ? folderOf(workspace, tracker, trial.task) : workspace.resolve(trial.task.path),
  );
  const harnessFolder = ifInside(trial.harness && workspace.resolve(trial.harness.path));
  if (!trial.harness || !harnessFolder) return { taskFolder };

  const { loadHarness } = await import("../harness/load");
  const { viewHarness } = await import("../harness/view");
  const harness = await loadHarness(harnessFolder).catch(() => undefined);
  if (!harness) return { taskFolder };
  const layers = viewHarness(workspace, harness).layers.map((layer, index) => ({
    ...layer,
    firedAt: steps
      .filter((step) => step.harness?.interventions.some((each) => each.layer === index))
      .map(({ number }) => number),
  }));
  const { hash } = trial.harness;
  const isStale = tracker ? !isCurrentHarness(harness, hash, tracker) : harness.hash !== hash;
  return { taskFolder, stack: { layers, isStale } };
}
