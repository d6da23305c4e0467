import { TIE } from "../actions";
import { solveWithHighs } from "./highs";
import { solveWithLpSolver } from "./lp-solver";
import { type MilpAnswer, OBJECTIVE_SCALE, toMilp } from "./milp";
import {
  bestByScore,
  isFeasible,
  type Problem,
  type Selection,
  type SolverName,
  Tally,
} from "./problem";
import { narrow, relax } from "./relaxation";
import { settleTies, shrink } from "./shrink";

/** Past this, the dense tableau of javascript-lp-solver is slower than loading HiGHS. */
const MOST_FOR_LP_SOLVER = 300;
const LP_SOLVER_SECONDS = 0.5;
const FIRST_CORE_SIZE = 600;

export interface SolveOptions {
  seconds: number;
  /** Use this one alone, whatever the size. */
  solver?: SolverName;
}

/** Blocks its thread while it solves, so the product calls it in a worker. */
export async function select(whole: Problem, options: SolveOptions): Promise<Selection> {
  const problem = shrink(whole);
  if (!problem.candidates.length) {
    return { status: isFeasible(problem, []) ? "optimal" : "infeasible", picks: [] };
  }
  const selection = await solve(problem, options);
  if (selection.status !== "unknown")
    return { ...selection, picks: settleTies(problem, selection.picks) };
  const picks = bestByScore(problem);
  const bound = picks.reduce((sum, { score }) => sum + score, 0);
  return isFeasible(problem, picks)
    ? { ...selection, status: "unproven", picks, bound }
    : selection;
}

async function solve(problem: Problem, { seconds, solver }: SolveOptions): Promise<Selection> {
  const size = problem.candidates.length;
  if (solver ? solver === "javascript-lp-solver" : size <= MOST_FOR_LP_SOLVER) {
    const answer = solveWithLpSolver(
      toMilp(problem),
      solver ? seconds : Math.min(seconds, LP_SOLVER_SECONDS),
    );
    const selection = toSelection(problem, answer, "javascript-lp-solver");
    // It also says "infeasible" when its simplex cycles, so HiGHS gets the last word on that.
    if (solver || selection.status === "optimal") return selection;
  }
  return size <= FIRST_CORE_SIZE
    ? solveWhole(problem, seconds)
    : solveByCores(problem, seconds, FIRST_CORE_SIZE);
}

async function solveWhole(problem: Problem, seconds: number): Promise<Selection> {
  return toSelection(problem, await solveWithHighs(toMilp(problem), seconds), "highs");
}

/** Gives HiGHS only the close calls, and more of them until nothing outside can be better. */
export async function solveByCores(
  problem: Problem,
  seconds: number,
  firstSize: number,
): Promise<Selection> {
  const relaxation = relax(problem);
  const deadline = Date.now() + seconds * 1000;
  const start = relaxation.chosen.map((task) => task.best);
  let best: Selection = isFeasible(problem, start)
    ? { status: "unproven", picks: start, solver: "highs" }
    : { status: "unknown", picks: [], solver: "highs" };
  let value = best.status === "unknown" ? -Infinity : new Tally(problem, start).objective();
  let { bound } = relaxation;
  for (let size = firstSize; ; size *= 4) {
    const { core, boundOutside } = narrow(problem, relaxation, size);
    const found = await solveWhole(core, Math.max(0, deadline - Date.now()) / 1000);
    const isFound = found.status === "optimal" || found.status === "unproven";
    const worth = isFound ? new Tally(problem, found.picks).objective() : -Infinity;
    if (worth > value) [best, value] = [{ ...found, status: "unproven" }, worth];
    const isSettled = found.status === "optimal" || found.status === "infeasible";
    bound = Math.min(bound, Math.max(boundOutside, isSettled ? worth : (found.bound ?? Infinity)));
    if (bound === -Infinity) return found;
    if (bound <= value + TIE) return { ...best, status: "optimal" };
    if (!isSettled || Date.now() >= deadline) return { ...best, bound };
  }
}

/** Takes nothing on trust: the answer must be whole, and meet every constraint. */
function toSelection(problem: Problem, answer: MilpAnswer, solver: SolverName): Selection {
  if (!("values" in answer)) return { status: answer.status, picks: [], solver };
  const values = answer.values.slice(0, problem.candidates.length);
  const picks = problem.candidates.filter((_, index) => (values[index] ?? 0) > 0.5);
  const isWhole = values.every((value) => Math.abs(value - Math.round(value)) < 1e-5);
  return isWhole && isFeasible(problem, picks)
    ? { status: answer.status, picks, bound: answer.bound / OBJECTIVE_SCALE, solver }
    : { status: "unknown", picks: [], solver };
}
