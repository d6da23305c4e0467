import { groupBy } from "../../util/group";
import { type Candidate, OPTIONAL_SKILL_COST, type Problem, SLACK_COST } from "./problem";

const ROUNDS = 80;
const FIRST_STEP = 0.1;
const LAST_STEP = 0.0002;

/**
 * The problem with a price on each target and on tokens in place of their constraints (a
 * Lagrangian relaxation). Sorting solves it, and at any prices its value bounds the optimum.
 */
export interface Relaxation {
  bound: number;
  /** The tasks to take at these prices, each with its best candidate: pinned first, then by worth. */
  chosen: { best: Candidate; worth: number }[];
  /** The worth at which a task is just chosen. */
  threshold: number;
  worthOf: (candidate: Candidate) => number;
}

interface Prices {
  targets: number[];
  token: number;
}

/** Finds each task's best worth. Flat arrays, since it is the inner loop over a huge problem. */
class Pricer {
  readonly tasks: Candidate[][];
  readonly candidates: Candidate[];
  readonly worths: Float64Array;
  readonly bests: Int32Array;
  /** For each candidate its targets, then -1. */
  private readonly terms: Int32Array;

  constructor({ candidates, pinned }: Problem) {
    const isPinned = new Set(pinned);
    this.tasks = [...groupBy(candidates, ({ task }) => task)]
      .sort(([a], [b]) => Number(isPinned.has(b)) - Number(isPinned.has(a)))
      .map(([, actions]) => actions);
    this.candidates = this.tasks.flat();
    const terms: number[] = [];
    for (const { required, optional } of this.candidates) terms.push(...required, ...optional, -1);
    this.terms = Int32Array.from(terms);
    this.worths = new Float64Array(this.tasks.length);
    this.bests = new Int32Array(this.tasks.length);
  }

  price({ targets, token }: Prices): void {
    const { tasks, candidates, terms, worths, bests } = this;
    const prices = Float64Array.from(targets);
    worths.fill(-Infinity);
    for (let task = 0, at = 0, term = 0; task < tasks.length; task++) {
      for (const end = at + (tasks[task]?.length ?? 0); at < end; at++, term++) {
        let worth = (candidates[at]?.score ?? 0) - token * (candidates[at]?.tokens ?? 0);
        for (; terms[term] !== -1; term++) worth += prices[terms[term] ?? 0] ?? 0;
        if (worth <= (worths[task] ?? 0)) continue;
        worths[task] = worth;
        bests[task] = at;
      }
    }
  }
}

/** What the relaxation adds to its tasks' worths. */
function constantOf(problem: Problem, prices: Prices): number {
  let constant = prices.token * (problem.tokenBudget ?? 0);
  for (const [index, target] of problem.targets.entries()) {
    const price = prices.targets[index] ?? 0;
    const slack = Math.min(target, problem.maxSlack ?? target);
    constant += Math.max(0, price - SLACK_COST) * slack - price * target;
  }
  return constant;
}

function worthAt(prices: Prices, { score, tokens, required, optional }: Candidate): number {
  let worth = score - prices.token * tokens;
  for (const index of required) worth += prices.targets[index] ?? 0;
  for (const index of optional)
    worth += Math.max(0, (prices.targets[index] ?? 0) - OPTIONAL_SKILL_COST);
  return worth;
}

/** Raises the price of what falls short and lowers the rest, in ever smaller steps. */
function findPrices(problem: Problem, pricer: Pricer): Prices {
  const { candidates, count, pinned, tokenBudget = Infinity } = problem;
  const meanTokens = candidates.reduce((sum, { tokens }) => sum + tokens, 1) / candidates.length;
  const highest = problem.maxSlack === undefined ? SLACK_COST : Infinity;
  const prices: Prices = { targets: problem.targets.map(() => 0), token: 0 };
  for (let round = 0; round < ROUNDS; round++) {
    pricer.price(prices);
    pricer.worths.fill(Infinity, 0, pinned.length);
    const least = Math.max(
      pricer.worths.toSorted().at(-count) ?? 0,
      problem.orFewer ? 0 : -Infinity,
    );
    const short = [...problem.targets];
    let overspent = -tokenBudget;
    pricer.worths.forEach((worth, task) => {
      const best = worth >= least && pricer.candidates[pricer.bests[task] ?? 0];
      if (!best) return;
      overspent += best.tokens;
      for (const index of best.required) short[index] = (short[index] ?? 0) - 1;
      for (const index of best.optional) short[index] = (short[index] ?? 0) - 1;
    });
    const step = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (round / ROUNDS);
    prices.targets = prices.targets.map((price, index) =>
      Math.min(highest, Math.max(0, price + step * Math.sign(short[index] ?? 0))),
    );
    prices.token = Math.max(0, prices.token + (step * Math.sign(overspent)) / meanTokens);
  }
  return prices;
}

export function relax(problem: Problem): Relaxation {
  const pricer = new Pricer(problem);
  const prices = findPrices(problem, pricer);
  const tasks = pricer.tasks.map((actions) => {
    const best = actions.reduce((a, b) => (worthAt(prices, b) > worthAt(prices, a) ? b : a));
    return { best, worth: worthAt(prices, best) };
  });
  const pinned = problem.pinned.length;
  const free = tasks.slice(pinned).sort((a, b) => b.worth - a.worth);
  const floor = problem.orFewer ? 0 : -Infinity;
  const taken = free.slice(0, problem.count - pinned).filter(({ worth }) => worth > floor);
  const chosen = [...tasks.slice(0, pinned), ...taken];
  return {
    bound: chosen.reduce((sum, { worth }) => sum + worth, constantOf(problem, prices)),
    chosen,
    threshold: Math.max(floor, (free[taken.length] ?? free.at(-1))?.worth ?? 0),
    worthOf: (candidate) => worthAt(prices, candidate),
  };
}

/**
 * The problem with only its `size` closest calls left open, each way. No selection that this
 * rules out has an objective above `boundOutside`.
 */
export function narrow(
  problem: Problem,
  { bound, chosen, threshold, worthOf }: Relaxation,
  size: number,
): { core: Problem; boundOutside: number } {
  const chosenOf = new Map(chosen.map((entry) => [entry.best.task, entry]));
  const toAdd = problem.candidates
    .filter((candidate) => chosenOf.get(candidate.task)?.best !== candidate)
    .map((candidate) => ({
      candidate,
      regret: (chosenOf.get(candidate.task)?.worth ?? threshold) - worthOf(candidate),
    }))
    .sort((a, b) => a.regret - b.regret);
  const toDrop = chosen.slice(problem.pinned.length).reverse();
  const closed = new Set(toAdd.slice(size).map(({ candidate }) => candidate));
  const leastRegret = Math.min(
    toAdd[size]?.regret ?? Infinity,
    (toDrop[size]?.worth ?? Infinity) - threshold,
  );
  return {
    core: {
      ...problem,
      candidates: problem.candidates.filter((candidate) => !closed.has(candidate)),
      pinned: [...problem.pinned, ...toDrop.slice(size).map(({ best }) => best.task)],
    },
    boundOutside: bound - leastRegret,
  };
}
