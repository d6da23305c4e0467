import { groupBy } from "../../util/group";
import { OPTIONAL_SKILL_COST, type Problem, SLACK_COST } from "./problem";

/** Lifts the cost of an optional skill well above the solvers' tolerances. */
export const OBJECTIVE_SCALE = 1000;

export interface Column {
  gain: number;
  min: number;
  max: number;
  isInteger: boolean;
  terms: { row: number; factor: number }[];
}

/** A maximisation whose first columns are the candidates, in order. */
export interface Milp {
  columns: Column[];
  rows: { min: number; max: number }[];
}

export type MilpAnswer =
  | { status: "infeasible" | "unknown" }
  | { status: "optimal" | "unproven"; values: number[]; bound: number };

/**
 * The paper has a binary for each task, action and skill. Required ones equal the action's own,
 * and optional ones all cost the same, so one counter for each target says the same.
 */
export function toMilp(problem: Problem): Milp {
  const { candidates, count, tokenBudget } = problem;
  const rows: Milp["rows"] = [];
  const addRow = (min: number, max: number): number => rows.push({ min, max }) - 1;
  const countRow = addRow(problem.orFewer ? 0 : count, count);
  const budgetRow = tokenBudget === undefined ? undefined : addRow(-Infinity, tokenBudget);
  const coverRows = problem.targets.map((target) => addRow(target, Infinity));
  const supplyRows = problem.targets.map(() => addRow(0, Infinity));
  const pinned = new Set(problem.pinned);
  const taskRows = new Map(
    [...groupBy(candidates, ({ task }) => task)]
      .filter(([, actions]) => actions.length > 1)
      .map(([task]) => [task, addRow(pinned.has(task) ? 1 : -Infinity, 1)]),
  );
  const term = (row: number | undefined, factor = 1): Column["terms"] =>
    row === undefined || factor === 0 ? [] : [{ row, factor }];

  const choices = candidates.map((candidate) => ({
    gain: candidate.score,
    min: pinned.has(candidate.task) && !taskRows.has(candidate.task) ? 1 : 0,
    max: 1,
    isInteger: true,
    terms: [
      ...term(countRow),
      ...term(budgetRow, candidate.tokens),
      ...candidate.required.flatMap((index) => term(coverRows[index])),
      ...candidate.optional.flatMap((index) => term(supplyRows[index])),
      ...term(taskRows.get(candidate.task)),
    ],
  }));
  const helpers = problem.targets.flatMap((target, index) => [
    {
      gain: -OPTIONAL_SKILL_COST,
      min: 0,
      max: Math.ceil(target),
      isInteger: true,
      terms: [...term(coverRows[index]), ...term(supplyRows[index], -1)],
    },
    {
      gain: -SLACK_COST,
      min: 0,
      max: Math.min(target, problem.maxSlack ?? target),
      isInteger: false,
      terms: term(coverRows[index]),
    },
  ]);
  const columns = [...choices, ...helpers];
  return { rows, columns: columns.map((each) => ({ ...each, gain: each.gain * OBJECTIVE_SCALE })) };
}
