import solver, { type ConstraintBound, type Model, type SolveResult } from "javascript-lp-solver";
import type { Milp, MilpAnswer } from "./milp";

function toModel({ columns, rows }: Milp, timeout: number): Model {
  const constraints: Record<string, ConstraintBound> = {};
  const variables: Model["variables"] = {};
  const ints: Record<string, boolean> = {};
  rows.forEach(({ min, max }, row) => {
    constraints[`r${row}`] = { ...(min > -Infinity && { min }), ...(max < Infinity && { max }) };
  });
  columns.forEach(({ gain, min, max, isInteger, terms }, index) => {
    constraints[`range${index}`] = min ? { min, max } : { max };
    variables[`x${index}`] = {
      gain,
      [`range${index}`]: 1,
      ...Object.fromEntries(terms.map(({ row, factor }) => [`r${row}`, factor])),
    };
    if (isInteger) ints[`x${index}`] = true;
  });
  const options = { timeout, presolve: false };
  return { optimize: "gain", opType: "max", constraints, variables, ints, options };
}

export function solveWithLpSolver(milp: Milp, seconds: number): MilpAnswer {
  const timeout = Math.max(1, Math.floor(seconds * 1000));
  const deadline = Date.now() + timeout;
  const result = solver.Solve(toModel(milp, timeout)) as SolveResult;
  // The library does not say that it ran out of time: it returns what it has, fractions included.
  if (Date.now() >= deadline) return { status: "unknown" };
  if (!result.feasible || !result.isIntegral) return { status: "infeasible" };
  const values = milp.columns.map((_, index) => Number(result[`x${index}`] ?? 0));
  return { status: "optimal", values, bound: result.result };
}
