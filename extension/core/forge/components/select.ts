// Which parts of one task to edit, and how strongly: a MILP with a fixed cost for each part.
import { sum } from "../../runs/rates/statistics";
import { groupBy } from "../../util/group";
import { solveWithLpSolver } from "../solver/lp-solver";
import type { Column, Milp, MilpAnswer } from "../solver/milp";
import type { SolverName } from "../solver/problem";
import {
  type Component,
  type Costs,
  type Effects,
  NEED_TESTS,
  netEffect,
  partsIn,
  type Strengths,
} from "./components";

/** In log-odds either side of the target. Around 0.5, that is 0.401 to 0.599. */
export const BAND = 0.4;
export const SLACK_PENALTY = 100;
/** A model this small takes a millisecond. The limit only ends a simplex that cycles. */
const SECONDS = 10;

export interface EditProblem {
  /** The task's log-odds of a pass, less the target's. */
  excess: number;
  /** Of the parts that may be edited. */
  costs: Costs;
  effects: Effects;
  pinned: Component[];
}

export interface Selected {
  strengths: Strengths;
  /** How far outside the band the child is still expected, in log-odds. */
  slack: number;
  /** The objective, which is minimised. */
  cost: number;
}

/** For each part a binary, then for each its upward and downward strength, then the slack. */
export function toEditMilp({ excess, costs, effects, pinned }: EditProblem): Milp {
  const parts = partsIn(costs);
  const rows: Milp["rows"] = [];
  const column = (cost: number, more: Partial<Column> = {}): Column => ({
    ...{ gain: -cost, min: 0, max: 1, isInteger: false, terms: [] },
    ...more,
  });
  const constrain = (min: number, terms: [Column | undefined, number][]): void => {
    const row = rows.push({ min, max: Infinity }) - 1;
    for (const [each, factor] of terms) each?.terms.push({ row, factor });
  };
  const variables = parts.map((part) => ({
    part,
    isEdited: column(costs[part] ?? 0, { isInteger: true, min: Number(pinned.includes(part)) }),
    harder: column(1),
    easier: column(1),
  }));
  const slack = column(SLACK_PENALTY, { max: Math.abs(excess) + 1 });
  const tests = variables.find(({ part }) => part === "tests")?.isEdited;
  for (const { part, isEdited, harder, easier } of variables) {
    constrain(0, [
      [isEdited, 1],
      [harder, -1],
      [easier, -1],
    ]);
    if (!NEED_TESTS.includes(part)) continue;
    constrain(0, [
      [tests, 1],
      [isEdited, -1],
    ]);
  }
  // |excess - net effect| <= BAND + slack, a side at a time.
  for (const side of [1, -1]) {
    const net = variables.flatMap(({ part, harder, easier }): [Column, number][] => [
      [harder, side * effects[part]],
      [easier, -side * effects[part]],
    ]);
    constrain(side * excess - BAND, [[slack, 1], ...net]);
  }
  // A task that is in the band already must still become another task.
  const isInBand = Math.abs(excess) <= BAND;
  const anchors = variables.filter(
    ({ part }) => !isInBand || part === "instruction" || part === "data",
  );
  constrain(
    1,
    anchors.map(({ isEdited }) => [isEdited, 1]),
  );
  const strengths = variables.flatMap(({ harder, easier }) => [harder, easier]);
  return { rows, columns: [...variables.map(({ isEdited }) => isEdited), ...strengths, slack] };
}

/**
 * The cheapest strengths for the parts that the solver chose, free of its rounding. Parts with the
 * same effect tie, and a solver would load one of them: here they share the work.
 */
function settle({ excess, costs, effects }: EditProblem, chosen: Component[]): Selected {
  const strengths: Strengths = Object.fromEntries(chosen.map((part) => [part, 0]));
  let left = Math.max(0, Math.abs(excess) - BAND);
  const alike = [...groupBy(chosen, (part) => effects[part])].sort(([a], [b]) => b - a);
  for (const [effect, parts] of alike) {
    if (!left || effect * SLACK_PENALTY <= 1) break;
    const strength = Math.min(1, left / (effect * parts.length));
    for (const part of parts) strengths[part] = Math.sign(excess) * strength;
    left = strength < 1 ? 0 : Math.max(0, left - effect * parts.length);
  }
  const slack = left && Math.max(0, Math.abs(excess - netEffect(strengths, effects)) - BAND);
  const edits = chosen.map((part) => (costs[part] ?? 0) + Math.abs(strengths[part] ?? 0));
  return { strengths, slack, cost: SLACK_PENALTY * slack + sum(edits) };
}

async function solve(milp: Milp, solver?: SolverName): Promise<MilpAnswer> {
  const first = solver === "highs" ? undefined : solveWithLpSolver(milp, SECONDS);
  // It also says "infeasible" when its simplex cycles, so HiGHS gets the last word on that.
  if (first && (solver ?? first.status === "optimal")) return first;
  return (await import("../solver/highs")).solveWithHighs(milp, SECONDS);
}

/** Unset where the parts that may be edited allow no edit. */
export async function selectEdit(
  problem: EditProblem,
  solver?: SolverName,
): Promise<Selected | undefined> {
  const milp = toEditMilp(problem);
  if (milp.columns.length === 1) return undefined;
  const answer = await solve(milp, solver);
  if (!("values" in answer)) return undefined;
  const chosen = partsIn(problem.costs).filter((_, index) => (answer.values[index] ?? 0) > 0.5);
  return chosen.length ? settle(problem, chosen) : undefined;
}
