import { groupBy } from "../../util/group";
import { type ActionName, byScore } from "../actions";

export const OPTIONAL_SKILL_COST = 1e-6;
export const SLACK_COST = 0.25;

/** One action on one task. */
export interface Candidate {
  /** The task's place in the order of names. */
  task: number;
  action: ActionName;
  score: number;
  tokens: number;
  /** The coverage targets that it counts toward, and those that it can be asked to, by index. */
  required: number[];
  optional: number[];
}

export interface Problem {
  candidates: Candidate[];
  count: number;
  /** Whether fewer than `count` will do. */
  orFewer: boolean;
  /** Tasks that must be chosen. */
  pinned: number[];
  targets: number[];
  maxSlack?: number;
  tokenBudget?: number;
}

export const SOLVERS = ["javascript-lp-solver", "highs"] as const;
export type SolverName = (typeof SOLVERS)[number];

export interface Selection {
  /** `unproven`: it meets every constraint, but time ran out. `unknown`: none was found in time. */
  status: "optimal" | "unproven" | "infeasible" | "unknown";
  picks: Candidate[];
  /** No selection has a higher objective. Set where the status is `unproven`. */
  bound?: number;
  /** Unset where sorting was enough. */
  solver?: SolverName;
}

export interface TargetUse {
  required: number;
  /** Optional skills that are asked for: as few as reach the target. */
  added: number;
  slack: number;
}

export function byRank(a: Candidate, b: Candidate): number {
  return byScore(a, b) || a.task - b.task;
}

/** Sums up a selection exactly, so that no figure rests on a solver's rounding. */
export class Tally {
  private readonly required: number[];
  private readonly optional: number[];
  private score = 0;
  private tokens = 0;

  constructor(
    private readonly problem: Problem,
    picks: Candidate[],
  ) {
    this.required = problem.targets.map(() => 0);
    this.optional = problem.targets.map(() => 0);
    for (const pick of picks) this.add(pick, 1);
  }

  add(pick: Candidate, times: 1 | -1): void {
    this.score += times * pick.score;
    this.tokens += times * pick.tokens;
    for (const index of pick.required) this.required[index] = (this.required[index] ?? 0) + times;
    for (const index of pick.optional) this.optional[index] = (this.optional[index] ?? 0) + times;
  }

  use(index: number): TargetUse {
    const required = this.required[index] ?? 0;
    const missing = Math.max(0, (this.problem.targets[index] ?? 0) - required);
    const added = Math.min(this.optional[index] ?? 0, Math.ceil(missing));
    return { required, added, slack: Math.max(0, missing - added) };
  }

  /** What the targets cost; infinite where the slack cap or the budget is broken. */
  penalty(): number {
    const { targets, maxSlack = Infinity, tokenBudget = Infinity } = this.problem;
    let penalty = this.tokens > tokenBudget ? Infinity : 0;
    for (let index = 0; index < targets.length; index++) {
      const { added, slack } = this.use(index);
      if (slack > maxSlack + 1e-9) return Infinity;
      penalty += OPTIONAL_SKILL_COST * added + SLACK_COST * slack;
    }
    return penalty;
  }

  objective(): number {
    return this.score - this.penalty();
  }
}

export function isFeasible(problem: Problem, picks: Candidate[]): boolean {
  const tasks = new Set(picks.map((pick) => pick.task));
  return (
    tasks.size === picks.length &&
    (problem.orFewer ? picks.length <= problem.count : picks.length === problem.count) &&
    problem.pinned.every((task) => tasks.has(task)) &&
    Number.isFinite(new Tally(problem, picks).penalty())
  );
}

/** Each task's best action, then the best tasks: the optimum without targets or a budget. */
export function bestByScore({ candidates, count, pinned }: Problem): Candidate[] {
  const isPinned = new Set(pinned);
  return [...groupBy(candidates, ({ task }) => task).values()]
    .flatMap((actions) => actions.toSorted(byRank).slice(0, 1))
    .sort((a, b) => Number(isPinned.has(b.task)) - Number(isPinned.has(a.task)) || byRank(a, b))
    .slice(0, count);
}
