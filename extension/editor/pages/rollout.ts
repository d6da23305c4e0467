// What the Trajectory and Compare pages both read.
import { stat } from "node:fs/promises";
import path from "node:path";
import type { RolloutView, StepRow } from "../../../webview/shared/rollouts/step-row";
import type { StepView } from "../../core/runs/views/step-view";
import type { TrajectoryView } from "../../core/runs/views/trajectory-view";
import type { Rerun } from "../../core/runs/jobs/rerun";
import type { Trial } from "../../core/runs/jobs/trials";
import { TRAJECTORY_FILE } from "../../core/use-cases/jobs";
import {
  isRunning,
  laneStep,
  rerunOf,
  resumeFileOf,
  sumKnown,
} from "../../core/use-cases/trajectories";

export function trialTitle({ task, index, name, policy }: Trial): string {
  const title = index === undefined ? name : `${task.name} #${index + 1}`;
  return policy.kind === "replay" ? `${title} (replay)` : title;
}

/** A trial's folder and its trajectory file are one subject. */
export async function rolloutAddress(target: string): Promise<string> {
  const file = path.join(target, TRAJECTORY_FILE);
  return (await stat(file).catch(() => undefined)) ? file : target;
}

/** Where a page's rollout is now: Resume and Retry run it again in another folder. */
export async function followRollout(address: string): Promise<{ target: string; rerun?: Rerun }> {
  const rerun = await rerunOf(address);
  return { target: rerun?.later ?? rerun?.earlier ?? address, rerun };
}

/** What tells a page that its rollout has changed, or is run again. */
export function filesOfRollout(address: string): string[] {
  return [address, resumeFileOf(address)];
}

function rowOf(step: StepView): StepRow {
  // Spreading is several times slower, which shows at 10,000 steps.
  return Object.assign(laneStep(step), {
    source: step.source,
    copied: step.copied || undefined,
    tokens: sumKnown([step.promptTokens, step.completionTokens]) ?? undefined,
  });
}

export async function rolloutOf({ steps, ...view }: TrajectoryView): Promise<RolloutView> {
  return {
    ...view,
    title: view.trial ? trialTitle(view.trial) : path.basename(view.file),
    isRunning: await isRunning(view.trial),
    steps: steps.map(rowOf),
  };
}
