import { groupBy } from "../../util/group";
import { TIE } from "../actions";
import { byRank, type Candidate, type Problem, Tally } from "./problem";

function coversAllOf(a: Candidate, b: Candidate): boolean {
  return (
    b.required.every((index) => a.required.includes(index)) &&
    b.optional.every((index) => a.optional.includes(index) || a.required.includes(index))
  );
}

/** Drops the candidates that an optimum can always do without. The rest come in rank order. */
export function shrink(problem: Problem): Problem {
  const undominated = [...groupBy(problem.candidates, ({ task }) => task).values()].flatMap(
    (actions) =>
      actions
        .toSorted(byRank)
        .filter((b, place, all) => !all.slice(0, place).some((a) => coversAllOf(a, b))),
  );
  const pinned = new Set(problem.pinned);
  const keptTokens = new Map<string, number[]>();
  const candidates = undominated.sort(byRank).filter((candidate) => {
    const signature = `${candidate.required.join()}|${candidate.optional.join()}`;
    const better = keptTokens.get(signature) ?? [];
    // Of `count` better tasks that cover the same and cost no more, one is always free to swap in.
    const rivals =
      problem.tokenBudget === undefined
        ? better
        : better.filter((tokens) => tokens <= candidate.tokens);
    if (rivals.length >= problem.count && !pinned.has(candidate.task)) return false;
    better.push(candidate.tokens);
    keptTokens.set(signature, better);
    return true;
  });
  return { ...problem, candidates };
}

/**
 * A solver returns any of several equal optima. This swaps each pick for the first candidate in
 * tie order that scores the same and costs no coverage. The candidates must be in rank order.
 */
export function settleTies(problem: Problem, picks: Candidate[]): Candidate[] {
  const tally = new Tally(problem, picks);
  const chosen = new Map(picks.map((pick) => [pick.task, pick]));
  const pinned = new Set(problem.pinned);

  function trySwap(pick: Candidate, rival: Candidate): boolean {
    if (rival.task !== pick.task && (chosen.has(rival.task) || pinned.has(pick.task))) return false;
    const before = tally.penalty();
    tally.add(pick, -1);
    tally.add(rival, 1);
    if (tally.penalty() > before + TIE) {
      tally.add(rival, -1);
      tally.add(pick, 1);
      return false;
    }
    chosen.delete(pick.task);
    chosen.set(rival.task, rival);
    return true;
  }

  // Among thousands of ties the search must end; the answer is as good either way.
  let tries = 20_000;
  for (const tied of runsOfTies(problem.candidates)) {
    for (const [place, pick] of [...tied.entries()].reverse()) {
      if (chosen.get(pick.task) !== pick || tries < 0) continue;
      tied.slice(0, place).some((rival) => tries-- > 0 && trySwap(pick, rival));
    }
  }
  return [...chosen.values()];
}

function runsOfTies(ranked: Candidate[]): Candidate[][] {
  const runs: Candidate[][] = [];
  for (const candidate of ranked) {
    const run = runs.at(-1);
    if (run?.[0] && run[0].score - candidate.score <= TIE) run.push(candidate);
    else runs.push([candidate]);
  }
  return runs;
}
