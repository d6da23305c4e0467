import { sum } from "../runs/rates/statistics";
import type { Pair } from "./sequence";

type Odds = Pick<Pair, "p_scenario" | "p_skill">;

/** Each pair's surprise in nats. Undefined unless every pair has both probabilities. */
function termsOf(pairs: Odds[]): number[] | undefined {
  const terms = pairs.map(({ p_scenario = NaN, p_skill = NaN }) => -Math.log(p_scenario * p_skill));
  return terms.every(Number.isFinite) ? terms : undefined;
}

/** D of Environment Evolution (Fan et al., arXiv 2609.04128). From a model's guesses, it is an estimate. */
export function difficultyOf(pairs: Odds[]): number | undefined {
  const terms = termsOf(pairs);
  return terms && sum(terms);
}

/** The paper's weakness: pair by pair, how much more surprising `other` is than `reference`. */
export function excessOver(reference: Odds[], other: Odds[]): number | undefined {
  const [base, terms] = [termsOf(reference), termsOf(other)];
  return base && terms && sum(terms.map((term, index) => Math.max(0, term - (base[index] ?? 0))));
}
