// Whether rollouts meet a target. Code decides that, never a model.
import { countSuspects, isPass, sum, wilson } from "../../runs/rates/statistics";
import { withSuspects } from "../../runs/wording";
import type { Band } from "../../workspace/settings";
import { plural } from "../../util/text";
import type { RigRecord, Scored, TargetResult } from "../record";
import type { Target } from "../target";

/** Rollouts in the first screening, and in each further batch. */
export const BATCH = 5;
const MOST_ROLLOUTS = 60;
/** How much likelier the rollouts must be under a rate in the band than under one well outside. */
const ACCEPT_ODDS = 40;
const REJECT_ODDS = 1 / 8;
/** "Well outside": 0.2 and 0.8 for the default band. */
const MARGIN = 0.2;
const FEWEST_WINS = 8;
const MOST_FOR_WEAKNESS = 20;

/** A rollout that has a reward. */
export type Score = Pick<Scored, "reward" | "steps" | "cheat" | "doubt">;

export interface Criteria extends Pick<RigRecord, "target" | "preset"> {
  /** The pass rate without the harness. */
  baseRate: number;
}

type Outcome = TargetResult["outcome"];

/** Undefined while it takes another batch to tell. */
export function testTarget(criteria: Criteria, scores: Score[]): TargetResult | undefined {
  if (scores.length < BATCH) return undefined;
  if (criteria.preset === "cheap") return screenTarget(criteria, scores);
  if (scores.length === BATCH) {
    const screened = screenTarget(criteria, scores);
    return screened.outcome === "met" ? undefined : screened;
  }
  const outcome = confirm(criteria, scores);
  return outcome && { outcome, confirmed: true };
}

/** Compares the point estimate with the target, without a test of significance. */
export function screenTarget({ target, baseRate }: Criteria, scores: Score[]): TargetResult {
  const band: Band = target.kind === "weakness" ? [0, baseRate / 2] : target.band;
  const allowed = target.kind === "rate" ? reachable(band, Math.max(BATCH, scores.length)) : band;
  return { outcome: sideOf(measureFor(target, scores), allowed), confirmed: false };
}

/** What the target is about. A set with no win counts as too long. */
function measureFor({ kind }: Target, scores: Score[]): number {
  return kind === "steps" ? (stepsOfWins(scores) ?? Infinity) : rateOf(scores);
}

function confirm({ target, baseRate }: Criteria, scores: Score[]): Outcome | undefined {
  if (target.kind === "weakness") return confirmDrop(baseRate, scores);
  return (target.kind === "rate" ? confirmRate : confirmSteps)(target.band, scores);
}

/** A weakness is fatal when it at least halves the pass rate, and chance cannot explain the drop. */
function confirmDrop(baseRate: number, scores: Score[]): Outcome | undefined {
  const [, most] = wilson(winsOf(scores), scores.length);
  if (rateOf(scores) <= baseRate / 2 && most < baseRate) return "met";
  return scores.length < MOST_FOR_WEAKNESS ? undefined : "high";
}

/** Wald's sequential probability ratio test, once against each side of the band. */
function confirmRate([low, high]: Band, scores: Score[]): Outcome | undefined {
  const wins = winsOf(scores);
  const losses = scores.length - wins;
  const odds = (inside: number, outside: number): number =>
    (inside / outside) ** wins * ((1 - inside) / (1 - outside)) ** losses;
  const inset = Math.min(MARGIN, high - low) / 2;
  const notLow = low > 0 ? odds(low + inset, Math.max(low - MARGIN, low / 2)) : Infinity;
  const notHigh = high < 1 ? odds(high - inset, Math.min(high + MARGIN, (1 + high) / 2)) : Infinity;
  const weakest = Math.min(notLow, notHigh);
  if (weakest >= ACCEPT_ODDS && sideOf(rateOf(scores), [low, high]) === "met") return "met";
  if (weakest > REJECT_ODDS && scores.length < MOST_ROLLOUTS) return undefined;
  return notLow < notHigh ? "low" : "high";
}

/** Goes on until the mean is known to within half the band's width. */
function confirmSteps([low, high]: Band, scores: Score[]): Outcome | undefined {
  const steps = scores.filter(({ reward }) => isPass(reward)).map((score) => score.steps);
  const mean = sum(steps) / steps.length;
  const variance = sum(steps.map((each) => (each - mean) ** 2)) / (steps.length - 1);
  const error = 2 * Math.sqrt(variance / steps.length);
  if (steps.length >= FEWEST_WINS && error <= (high - low) / 2) return sideOf(mean, [low, high]);
  if (scores.length < MOST_ROLLOUTS) return undefined;
  return mean < (low + high) / 2 ? "low" : "high";
}

/** A band so narrow that `count` rollouts cannot land in it grows to the nearest rates that they can. */
function reachable([low, high]: Band, count: number): Band {
  const rates = Array.from({ length: count + 1 }, (_, wins) => wins / count);
  if (rates.some((rate) => rate >= low && rate <= high)) return [low, high];
  return [Math.floor(low * count) / count, Math.ceil(high * count) / count];
}

function sideOf(value: number, [low, high]: Band): Outcome {
  return value < low ? "low" : value > high ? "high" : "met";
}

/** A fractional reward counts as that part of a win. */
export function winsOf(scores: Score[]): number {
  return sum(scores.map(({ reward }) => Math.min(1, Math.max(0, reward))));
}

export function rateOf(scores: Score[]): number {
  return scores.length ? winsOf(scores) / scores.length : 0;
}

export function stepsOfWins(scores: Score[]): number | undefined {
  const wins = scores.filter(({ reward }) => isPass(reward));
  return wins.length ? sum(wins.map(({ steps }) => steps)) / wins.length : undefined;
}

/** How far rollouts fell from the target, for choosing among candidates that all missed it. */
export function distanceFrom(target: Target, scores: Score[]): number {
  const aim = target.kind === "weakness" ? 0 : sum(target.band) / 2;
  return Math.abs(measureFor(target, scores) - aim);
}

export function describeScores(target: Target, scores: Score[]): string {
  const rate = withSuspects(
    `pass rate ${rateOf(scores).toFixed(2)} in ${plural(scores.length, "rollout")}`,
    countSuspects(scores),
  );
  const steps = target.kind === "steps" ? stepsOfWins(scores) : undefined;
  return steps === undefined ? rate : `${steps.toFixed(1)} steps in a win, ${rate}`;
}
