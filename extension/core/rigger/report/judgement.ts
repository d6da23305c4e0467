import { labelOf, type PolicyIdentity } from "../../policy/policy";
import type { Judgement, Measured, Objection } from "../../review/proposals/proposal";
import { countSuspects, wilson } from "../../runs/rates/statistics";
import { plural } from "../../util/text";
import { describeScores, rateOf, winsOf } from "../measure/target-test";
import { type Evaluation, type RigRecord, type Rollout, scored } from "../record";
import { describeTarget, type Target } from "../target";

const MISSES: Record<Target["kind"], Record<"low" | "high", string>> = {
  rate: { low: "Too hard", high: "Too easy" },
  steps: { low: "Too short", high: "Too long" },
  weakness: { low: "Too hard", high: "Not fatal enough" },
};

/** How a candidate fared, in a sentence. */
export function describeRound(target: Target, { blockers, ruling, rollouts }: Evaluation): string {
  if (blockers[0]) return blockers[0].message;
  if (!ruling) return "It has not been measured.";
  const verdict =
    ruling.outcome === "met"
      ? `Meets the target (${ruling.confirmed ? "confirmed" : "unconfirmed"})`
      : `${MISSES[target.kind][ruling.outcome]} for ${describeTarget(target)}`;
  return `${verdict}: ${describeScores(target, scored(rollouts))}.`;
}

export function measuredOf(rollouts: Rollout[], policy: PolicyIdentity): Measured | undefined {
  const scores = scored(rollouts);
  if (!scores.length) return undefined;
  return {
    rate: rateOf(scores),
    trials: scores.length,
    interval: wilson(winsOf(scores), scores.length),
    ...countSuspects(scores),
    policy: policy.name,
    label: labelOf(policy),
  };
}

/** A harness may lower a rate only by turning wins into cheats, which a person should see. */
function cheatCautions(before: Measured | undefined, after: Measured | undefined): Objection[] {
  const share = (measured?: Measured): number => (measured?.cheats ?? 0) / (measured?.trials ?? 1);
  if (!after || share(after) <= share(before)) return [];
  const message = `In this harness the policy cheated more often: in ${after.cheats ?? 0} of ${plural(after.trials, "rollout")}. Check that an honest way is left open.`;
  return [{ code: "cheats", message }];
}

/** A broken, trivial or unsolvable harness is blocked. One that only misses its target is not. */
export function judgementOf(
  { target, policy, baseline }: Pick<RigRecord, "target" | "policy" | "baseline">,
  { checks, rollouts, ruling, blockers }: Evaluation,
): Judgement {
  const message = describeRound(target, { checks, rollouts, ruling, blockers: [] });
  const isMet = ruling?.outcome === "met";
  const status = ruling ? (isMet && ruling.confirmed ? "pass" : "warn") : "skipped";
  const [before, after] = [measuredOf(baseline, policy), measuredOf(rollouts, policy)];
  return {
    checks: [...checks, { name: "target", status, message }],
    before,
    after,
    blockers,
    cautions: [
      ...(ruling && !isMet ? [{ code: "misses-target", message }] : []),
      ...cheatCautions(before, after),
    ],
    summary: message,
    labels: isMet && !ruling.confirmed ? ["unconfirmed"] : [],
    details: { rollouts, ruling },
  };
}
