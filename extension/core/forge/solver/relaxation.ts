import { type Candidate, groupBy, OPTIONAL_SKILL_COST, type Problem, SLACK_COST } from "./problem";

const ROUNDS = 100;
const FIRST_STEP = 0.1;
const LAST_STEP = 0.0002;

/**
 * The problem with a price on each target and on tokens in place of their constraints (a
 * Lagrangian relaxation). Sorting solves it, and at any prices its value bounds the optimum.
 */
export interface Relaxation {
  bound: number;
  /** Each task's best candidate at these prices. The first `taken` are chosen. */
  ranked: { best: Candidate; worth: number }[];
  taken: number;
  /** The worth at which a task is just chosen. */
  threshold: number;
  worthOf: (candidate: Candidate) => number;
}

interface Prices {
  targets: number[];
  token: number;
}

function relaxAt(
  problem: Problem,
  tasks: { pinned: Candidate[][]; free: Candidate[][] },
  prices: Prices,
): Relaxation {
  const worthOf = ({ score, tokens, required, optional }: Candidate): number => {
    let worth = score - prices.token * tokens;
    for (const index of required) worth += prices.targets[index] ?? 0;
    for (const index of optional)
      worth += Math.max(0, (prices.targets[index] ?? 0) - OPTIONAL_SKILL_COST);
    return worth;
  };
  const bestOf = (actions: Candidate[]): Relaxation["ranked"][number] => {
    const best = actions.reduce((a, b) => (worthOf(b) > worthOf(a) ? b : a));
    return { best, worth: worthOf(best) };
  };
  const ranked = tasks.pinned
    .map(bestOf)
    .concat(tasks.free.map(bestOf).sort((a, b) => b.worth - a.worth));
  const floor = problem.orFewer ? 0 : -Infinity;
  const chosen = ranked
    .slice(0, problem.count)
    .filter(({ worth }, place) => place < tasks.pinned.length || worth > floor);
  let bound = chosen.reduce(
    (sum, { worth }) => sum + worth,
    prices.token * (problem.tokenBudget ?? 0),
  );
  problem.targets.forEach((target, index) => {
    const price = prices.targets[index] ?? 0;
    bound +=
      Math.max(0, price - SLACK_COST) * Math.min(target, problem.maxSlack ?? target) -
      price * target;
  });
  const next =
    ranked[chosen.length]?.worth ?? ranked.reduce((least, { worth }) => Math.min(least, worth), 0);
  return { bound, ranked, taken: chosen.length, threshold: Math.max(floor, next), worthOf };
}

/** Raises the price of what falls short and lowers the rest, in ever smaller steps. */
export function relax(problem: Problem): Relaxation {
  const isPinned = new Set(problem.pinned);
  const byTask = [...groupBy(problem.candidates, ({ task }) => task)];
  const tasks = {
    pinned: byTask.filter(([task]) => isPinned.has(task)).map(([, actions]) => actions),
    free: byTask.filter(([task]) => !isPinned.has(task)).map(([, actions]) => actions),
  };
  const meanTokens =
    problem.candidates.reduce((sum, { tokens }) => sum + tokens, 1) / problem.candidates.length;
  const highest = problem.maxSlack === undefined ? SLACK_COST : Infinity;
  let prices: Prices = { targets: problem.targets.map(() => 0), token: 0 };
  let current = relaxAt(problem, tasks, prices);
  let tightest = current;
  for (let round = 0; round < ROUNDS; round++) {
    const step = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (round / ROUNDS);
    const short = problem.targets.map((target) => target);
    let overspent = -(problem.tokenBudget ?? Infinity);
    for (const { best } of current.ranked.slice(0, current.taken)) {
      overspent += best.tokens;
      for (const index of best.required) short[index] = (short[index] ?? 0) - 1;
      for (const index of best.optional) short[index] = (short[index] ?? 0) - 1;
    }
    prices = {
      targets: prices.targets.map((price, index) =>
        Math.min(highest, Math.max(0, price + step * Math.sign(short[index] ?? 0))),
      ),
      token: Math.max(0, prices.token + (step * Math.sign(overspent)) / meanTokens),
    };
    current = relaxAt(problem, tasks, prices);
    if (current.bound < tightest.bound) tightest = current;
  }
  return tightest;
}

/**
 * The problem with only its `size` closest calls left open, each way. No selection that this
 * rules out has an objective above `boundOutside`.
 */
export function narrow(
  problem: Problem,
  { bound, ranked, taken, threshold, worthOf }: Relaxation,
  size: number,
): { core: Problem; boundOutside: number } {
  const chosen = ranked.slice(0, taken);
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
