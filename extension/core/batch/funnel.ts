// How far each task has come on its way to an export.
import type { BatchRow } from "./row";

export const STAGES = ["received", "kept", "verified", "working", "clean", "exportable"] as const;

export type Stage = (typeof STAGES)[number];

export interface FunnelStep {
  stage: Stage;
  title: string;
  /** The tasks that have come this far. */
  count: number;
  /** Those of them that come no further. The filter `stage` picks them. */
  stopped: number;
  /** What is true of those, such as "not verified". Empty for the last stage. */
  why: string;
}

const WORDS: Record<Stage, [title: string, why: string]> = {
  received: ["Received", "rejected or sent back"],
  kept: ["Not sent back", "not verified"],
  verified: ["Verified", "failed or not judged"],
  working: ["No failure", "flagged"],
  clean: ["No open warning", "refused by the gate"],
  exportable: ["Exportable", ""],
};

/** The last stage that the task has reached. */
export function stageOf({ isExportable, isBarred, verdict }: BatchRow): Stage {
  if (isExportable) return "exportable";
  if (isBarred) return "received";
  if (verdict === "stale" || verdict === "unverified") return "kept";
  if (verdict === "failed" || verdict === "error") return "verified";
  return verdict === "flagged" ? "working" : "clean";
}

export function funnelOf(stoppedAt: (stage: Stage) => number): FunnelStep[] {
  let count = STAGES.reduce((total, stage) => total + stoppedAt(stage), 0);
  return STAGES.map((stage) => {
    const [title, why] = WORDS[stage];
    const step = { stage, title, count, stopped: stoppedAt(stage), why };
    count -= step.stopped;
    return step;
  });
}
