import { labelOf, type PolicyIdentity } from "../policy/policy";
import type { Judgement, Measured } from "../review/proposals/proposal";
import { wilson } from "../runs/statistics";
import { rateOf, winsOf } from "./judge";
import { type Audition, type RigRecord, type Rollout, scored } from "./record";
import { describeRound } from "./wording";

export function measuredOf(rollouts: Rollout[], policy: PolicyIdentity): Measured | undefined {
  const scores = scored(rollouts);
  if (!scores.length) return undefined;
  return {
    rate: rateOf(scores),
    trials: scores.length,
    interval: wilson(winsOf(scores), scores.length),
    policy: policy.name,
    label: labelOf(policy),
  };
}

/** A broken, trivial or unsolvable harness is blocked. One that only misses its target is not. */
export function judgementOf(
  { target, policy, baseline }: Pick<RigRecord, "target" | "policy" | "baseline">,
  { checks, rollouts, ruling, blockers }: Audition,
): Judgement {
  const message = describeRound(target, { checks, rollouts, ruling, blockers: [] });
  const isMet = ruling?.outcome === "met";
  const status = ruling ? (isMet && ruling.confirmed ? "pass" : "warn") : "skipped";
  return {
    checks: [...checks, { name: "target", status, message }],
    before: measuredOf(baseline, policy),
    after: measuredOf(rollouts, policy),
    blockers,
    cautions: ruling && !isMet ? [{ code: "misses-target", message }] : [],
    summary: message,
    labels: isMet && !ruling.confirmed ? ["unconfirmed"] : [],
    details: { rollouts, ruling },
  };
}
