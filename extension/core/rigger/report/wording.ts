import { describeScores } from "../measure/target-test";
import { type Evaluation, type TargetResult, scored } from "../record";
import { describeTarget, type Target } from "../target";

const MISSES: Record<Target["kind"], Record<"low" | "high", string>> = {
  rate: { low: "Too hard", high: "Too easy" },
  steps: { low: "Too short", high: "Too long" },
  weakness: { low: "Too hard", high: "Not fatal enough" },
};

function verdictOf(target: Target, { outcome, confirmed }: TargetResult): string {
  if (outcome !== "met") return `${MISSES[target.kind][outcome]} for ${describeTarget(target)}`;
  return `Meets the target (${confirmed ? "confirmed" : "unconfirmed"})`;
}

/** How a candidate fared, in a sentence. */
export function describeRound(target: Target, { blockers, ruling, rollouts }: Evaluation): string {
  const [blocker] = blockers;
  if (blocker) return blocker.message;
  if (!ruling) return "It has not been measured.";
  return `${verdictOf(target, ruling)}: ${describeScores(target, scored(rollouts))}.`;
}
