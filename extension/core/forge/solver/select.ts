import { solveWithHighs } from "./highs";
import { solveWithLpSolver } from "./lp-solver";
import { type MilpAnswer, OBJECTIVE_SCALE, toMilp } from "./milp";
import { bestByScore, isFeasible, type Problem, type Selection, type SolverName } from "./problem";
import { settleTies, shrink } from "./shrink";

/** Past this, the dense tableau of javascript-lp-solver is slower than loading HiGHS. */
const MOST_FOR_LP_SOLVER = 300;
const LP_SOLVER_SECONDS = 0.5;

export interface SolveOptions {
  seconds: number;
  /** Use this one alone, whatever the size. */
  solver?: SolverName;
}

/** Blocks its thread while it solves, so the product calls it in a worker. */
export async function select(
  whole: Problem,
  { seconds, solver }: SolveOptions,
): Promise<Selection> {
  const problem = shrink(whole);
  if (!problem.candidates.length) {
    return { status: isFeasible(problem, []) ? "optimal" : "infeasible", picks: [] };
  }
  const milp = toMilp(problem);
  const isSmall = problem.candidates.length <= MOST_FOR_LP_SOLVER;
  if (solver ? solver === "javascript-lp-solver" : isSmall) {
    const answer = solveWithLpSolver(milp, solver ? seconds : Math.min(seconds, LP_SOLVER_SECONDS));
    const selection = toSelection(problem, answer, "javascript-lp-solver");
    // It also says "infeasible" when its simplex cycles, so HiGHS gets the last word on that.
    if (solver || selection.status === "optimal") return selection;
  }
  return toSelection(problem, await solveWithHighs(milp, seconds), "highs");
}

/** Takes nothing on trust: the answer must be whole, and meet every constraint. */
function toSelection(problem: Problem, answer: MilpAnswer, solver: SolverName): Selection {
  if (answer.status === "infeasible") return { status: "infeasible", picks: [], solver };
  const greedy = bestByScore(problem);
  const scoreBound = greedy.reduce((sum, { score }) => sum + score, 0);
  if ("values" in answer) {
    const values = answer.values.slice(0, problem.candidates.length);
    const picks = problem.candidates.filter((_, index) => (values[index] ?? 0) > 0.5);
    const isWhole = values.every((value) => Math.abs(value - Math.round(value)) < 1e-5);
    if (isWhole && isFeasible(problem, picks)) {
      const bound = Math.min(scoreBound, answer.bound / OBJECTIVE_SCALE);
      return { status: answer.status, picks: settleTies(problem, picks), bound, solver };
    }
  }
  return isFeasible(problem, greedy)
    ? { status: "unproven", picks: greedy, bound: scoreBound, solver }
    : { status: "unknown", picks: [], solver };
}
