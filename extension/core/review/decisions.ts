// What a person has decided about a task, as it is stored in reviews/.
import * as z from "zod";

export const DECISIONS = ["approved", "rejected", "needs-fix"] as const;

export type DecisionKind = (typeof DECISIONS)[number];

const entrySchema = z.object({
  decision: z.enum(DECISIONS),
  /** Of the content that the person saw. In version 1 it is a `filesHash`. */
  hash: z.string(),
  /** It finds the task in a clone too, where git has dropped its empty folders. */
  filesHash: z.string().optional(),
  note: z.string().optional(),
  by: z.string(),
  at: z.string(),
  /** The task that was kept in its place. */
  duplicateOf: z.object({ path: z.string(), hash: z.string() }).optional(),
  /** A sample of a rejected task's wording, by which a near duplicate is noticed. */
  sketch: z.string().optional(),
});

export const decisionFileSchema = entrySchema.extend({
  version: z.literal([1, 2]),
  /** Rejections of the task's earlier content, oldest first. They still bar copies of it. */
  earlier: z.array(entrySchema).optional(),
});

export type DecisionEntry = z.infer<typeof entrySchema>;
export type DecisionFile = z.infer<typeof decisionFileSchema>;

export interface Decision extends Pick<DecisionEntry, "decision" | "hash" | "note" | "by" | "at"> {
  /** The task has changed since, so it waits for review again. Only an approval ends by that. */
  isReopened: boolean;
  /** Set where the decision was made on an identical task: that one's path. */
  madeOn?: string;
  /** The path of the task that was kept in its place. */
  duplicateOf?: string;
}

/** The decision that was made on the task as it is now. */
export function currentDecision(decision: Decision | undefined): DecisionKind | undefined {
  return decision?.isReopened ? undefined : decision?.decision;
}

/** Whether deciding anew would lift a bar that stands, or replace a note. */
export function wouldOverrule(earlier: Decision | undefined, next: DecisionKind): boolean {
  if (!earlier || earlier.isReopened) return false;
  return !!earlier.note || (isBarred(earlier) && earlier.decision !== next);
}

/** Whether a decision keeps its task from the trainer. */
export function isBarred(decision: Pick<Decision, "decision"> | undefined): boolean {
  return decision !== undefined && decision.decision !== "approved";
}
