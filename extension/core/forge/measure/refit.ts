// Fits the actions' shifts and the components' effects to probed children.
import type { Measured } from "../../review/proposals/proposal";
import { ACTION_NAMES, type ActionName, PAPER_SHIFTS, predict, type Shifts } from "../actions";
import {
  type Component,
  COMPONENTS,
  type Effects,
  logit,
  PAPER_EFFECTS,
  sigmoid,
  smoothed,
  type Strengths,
} from "../components/components";
import { dot, regress, type Regression, type Row } from "./regression";

/** How far the paper's constant may be from the truth, as a standard deviation. */
const PRIOR_SPREAD = { shift: 0.1, effect: 0.25 };
/** How much the true change varies from child to child: as a rate, and in log-odds. */
const CHILD_SPREAD = { shift: 0.1, effect: 0.4 };
/** The constants give way once the children are this many times likelier if they are off. */
const LEAST_BAYES_FACTOR = 3;
/** No edit is planned against its own direction, however the fit comes out. */
const LEAST_EFFECT = 0.01;
const NEWTON_STEPS = 6;
const Z_95 = 1.959964;

type Sample = Pick<Measured, "rate" | "trials">;

/** A parent and its child, measured with the same policy. */
export interface Observation {
  action: ActionName;
  /** With these it says something of their effects, and nothing of the action's shift. */
  components?: Strengths;
  before: Sample;
  after: Sample;
}

export interface Pair extends Observation {
  proposal: string;
  parent: string;
  child: string;
  /** What the plan expected at the time. */
  predicted: number;
  before: Measured;
  after: Measured;
}

export interface Estimate {
  paper: number;
  /** From the paper's constant and the pairs together, with its 95% interval. */
  fitted: number;
  interval: [number, number];
  /** What plans take: the paper's constant, until the pairs disagree with the constants. */
  used: number;
  pairs: number;
}

export interface Calibration {
  pairs: Pair[];
  shifts: (Estimate & { action: ActionName })[];
  effects: (Estimate & { component: Component })[];
}

function estimateOf(
  paper: number,
  { mean, deviation }: Regression["changes"][number] = { mean: 0, deviation: 0 },
): Pick<Estimate, "paper" | "fitted" | "interval"> {
  const fitted = paper + mean;
  return { paper, fitted, interval: [fitted - Z_95 * deviation, fitted + Z_95 * deviation] };
}

function varianceOf(sample: Sample): number {
  const rate = smoothed(sample);
  return (rate * (1 - rate)) / sample.trials;
}

export function fitShifts(observations: Observation[]): Calibration["shifts"] {
  const own = observations.filter(({ components }) => !components);
  const regressFrom = (rateOf: (before: Sample) => number): Regression => {
    const rows = own.map(({ action, before, after }) => ({
      slopes: ACTION_NAMES.map((each) => Number(each === action)),
      // Against the clipped prediction: a rate that cannot fall below 0 says nothing of the shift.
      surprise: after.rate - predict(rateOf(before), PAPER_SHIFTS[action]),
      variance: CHILD_SPREAD.shift ** 2 + varianceOf(before) + varianceOf(after),
    }));
    return regress(rows, ACTION_NAMES.length, PRIOR_SPREAD.shift);
  };
  // A plan adds the shift to the rate as it was measured, so the fit starts from that.
  const { changes } = regressFrom(({ rate }) => rate);
  // But an extreme rate is partly luck, which the child does not share. That is no fault of the constants.
  const disagrees = regressFrom(smoothed).bayesFactor >= LEAST_BAYES_FACTOR;
  return ACTION_NAMES.map((action, index) => {
    const estimate = estimateOf(PAPER_SHIFTS[action], changes[index]);
    const pairs = own.filter((each) => each.action === action).length;
    return { action, ...estimate, used: disagrees ? estimate.fitted : estimate.paper, pairs };
  });
}

/** The child's rate as a straight line in the effects, near the paper's plus `changes`. */
function effectRow({ components = {}, before, after }: Observation, changes: number[]): Row {
  const strengths = COMPONENTS.map((part) => components[part] ?? 0);
  const effects = COMPONENTS.map((part, index) => PAPER_EFFECTS[part] + (changes[index] ?? 0));
  const start = smoothed(before);
  const ofStart = 1 / ((before.trials + 2) * start * (1 - start));
  // Averaged over what the parent's true rate may be, the curve is flatter (MacKay's approximation).
  const flattening = 1 / Math.sqrt(1 + (Math.PI * ofStart) / 8);
  const expected = sigmoid(logit(start) - flattening * dot(strengths, effects));
  const slope = expected * (1 - expected);
  const slopes = strengths.map((strength) => -slope * flattening * strength);
  return {
    slopes,
    surprise: after.rate - expected + dot(slopes, changes),
    variance: slope / after.trials + slope ** 2 * (ofStart + CHILD_SPREAD.effect ** 2),
  };
}

/** A logistic regression, by Gauss-Newton. Parts that were always edited together keep wide intervals. */
export function fitEffects(observations: Observation[]): Calibration["effects"] {
  const own = observations.filter(({ components }) => components);
  const regressAt = (changes: number[]): Regression =>
    regress(
      own.map((each) => effectRow(each, changes)),
      COMPONENTS.length,
      PRIOR_SPREAD.effect,
    );
  let fit = regressAt([]);
  const disagrees = fit.bayesFactor >= LEAST_BAYES_FACTOR;
  for (let step = 0; step < NEWTON_STEPS; step++)
    fit = regressAt(fit.changes.map(({ mean }) => mean));
  return COMPONENTS.map((component, index) => {
    const estimate = estimateOf(PAPER_EFFECTS[component], fit.changes[index]);
    const used = disagrees ? Math.max(LEAST_EFFECT, estimate.fitted) : estimate.paper;
    const pairs = own.filter(({ components }) => components?.[component]).length;
    return { component, ...estimate, used, pairs };
  });
}

export function calibrationOf(pairs: Pair[], keepsPaper = false): Calibration {
  const choose = <T extends Estimate>(each: T): T =>
    keepsPaper ? { ...each, used: each.paper } : each;
  return { pairs, shifts: fitShifts(pairs).map(choose), effects: fitEffects(pairs).map(choose) };
}

/** What a plan predicts with. */
export function constantsOf({ shifts, effects }: Omit<Calibration, "pairs">): {
  shifts: Shifts;
  effects: Effects;
} {
  const used = { shifts: { ...PAPER_SHIFTS }, effects: { ...PAPER_EFFECTS } };
  for (const each of shifts) used.shifts[each.action] = each.used;
  for (const each of effects) used.effects[each.component] = each.used;
  return used;
}
