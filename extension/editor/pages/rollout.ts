// What the Trajectory and Compare pages both read.
import { stat } from "node:fs/promises";
import path from "node:path";
import type { RolloutView, StepRow } from "../../../webview/shared/rollouts/step-row";
import { readJob } from "../../core/runs/jobs/jobs";
import { laneStep } from "../../core/runs/views/lanes";
import { sumKnown } from "../../core/runs/rates/statistics";
import type { StepView } from "../../core/runs/views/step-view";
import { readTrajectoryView } from "../../core/runs/views/trajectory-view";
import type { Trial } from "../../core/runs/jobs/trials";
import { TRAJECTORY_FILE } from "../../core/runs/trajectory/write";

export function trialTitle({ task, index, name, policy }: Trial): string {
  const title = index === undefined ? name : `${task.name} #${index + 1}`;
  return policy.kind === "replay" ? `${title} (replay)` : title;
}

/** A trial's folder and its trajectory file are one subject. */
export async function rolloutAddress(target: string): Promise<string> {
  const file = path.join(target, TRAJECTORY_FILE);
  return (await stat(file).catch(() => undefined)) ? file : target;
}

function rowOf(step: StepView): StepRow {
  // Spreading is several times slower, which shows at 10,000 steps.
  return Object.assign(laneStep(step), {
    source: step.source,
    copied: step.copied || undefined,
    tokens: sumKnown([step.promptTokens, step.completionTokens]) ?? undefined,
  });
}

async function isRunning(trial: Trial | undefined): Promise<boolean> {
  if (!trial || trial.finished) return false;
  const job = await readJob(path.dirname(trial.folder)).catch(() => undefined);
  return job?.status === "running";
}

export async function readRollout(
  target: string,
): Promise<{ rollout: RolloutView; steps: StepView[] }> {
  const { steps, ...rest } = await readTrajectoryView(target);
  const rollout = {
    ...rest,
    title: rest.trial ? trialTitle(rest.trial) : path.basename(rest.file),
    isRunning: await isRunning(rest.trial),
    steps: steps.map(rowOf),
  };
  return { rollout, steps };
}
