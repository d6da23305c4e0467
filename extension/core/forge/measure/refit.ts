import type { Measured } from "../../review/proposals/proposal";
import { ACTION_NAMES, type ActionName, PAPER_SHIFTS, predict, type Shifts } from "../actions";

/** How far the paper's constant may be from an action's true shift, as a standard deviation. */
const PRIOR_SPREAD = 0.1;
/** How much the true shift varies from child to child. */
const CHILD_SPREAD = 0.1;

type Sample = Pick<Measured, "rate" | "trials">;

/** A parent and its child, measured with the same policy. */
export interface Observation {
  action: ActionName;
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

export interface Calibration {
  pairs: Pair[];
  shifts: { action: ActionName; paper: number; used: number; pairs: number }[];
}

/** Smoothed, so that three wins in three do not pass for certainty. */
function varianceOf({ rate, trials }: Sample): number {
  const smoothed = (rate * trials + 1) / (trials + 2);
  return (smoothed * (1 - smoothed)) / trials;
}

/** For each action, the mean of the paper's constant and the observed shifts, by their precision. */
export function refitShifts(observations: Observation[]): Shifts {
  const shifts = { ...PAPER_SHIFTS };
  for (const action of ACTION_NAMES) {
    let weights = 1 / PRIOR_SPREAD ** 2;
    let surprise = 0;
    for (const { before, after } of observations.filter((each) => each.action === action)) {
      const weight = 1 / (CHILD_SPREAD ** 2 + varianceOf(before) + varianceOf(after));
      // Against the clipped prediction: a rate that cannot fall below 0 says nothing of the shift.
      const expected = predict(before.rate, PAPER_SHIFTS[action]);
      surprise += weight * (after.rate - expected);
      weights += weight;
    }
    shifts[action] += surprise / weights;
  }
  return shifts;
}

export function calibrationOf(pairs: Pair[], shifts = refitShifts(pairs)): Calibration {
  return {
    pairs,
    shifts: ACTION_NAMES.map((action) => ({
      action,
      paper: PAPER_SHIFTS[action],
      used: shifts[action],
      pairs: pairs.filter((pair) => pair.action === action).length,
    })),
  };
}
