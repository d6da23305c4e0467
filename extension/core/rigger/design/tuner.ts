// Chooses how strong a layer should be, from all the rollouts so far.
import { sum } from "../../runs/rates/statistics";
import type { Band } from "../../workspace/settings";

/** Rollouts at one strength. */
export interface Observation {
  strength: number;
  wins: number;
  count: number;
}

const GRID = Array.from({ length: 200 }, (_, index) => (index + 0.5) / 200);

/**
 * A policy is taken to pass at `ceiling * chance ** strength`: `strength` counts the hurdles in its
 * way, and it clears each with an unknown `chance`. Gives, for any strength, how likely the rate is
 * to lie near the middle of the band, from 0 to 1. This only picks what to try; rollouts decide.
 */
export function chanceOfBand(
  ceiling: number,
  observations: Observation[],
  [low, high]: Band,
): (strength: number) => number {
  const rateAt = (chance: number, strength: number): number => ceiling * chance ** strength;
  const logLikelihoods = GRID.map((chance) =>
    sum(
      observations.map(({ strength, wins, count }) => {
        const rate = Math.min(0.999, Math.max(0.001, rateAt(chance, strength)));
        return wins * Math.log(rate) + (count - wins) * Math.log(1 - rate);
      }),
    ),
  );
  const best = Math.max(...logLikelihoods);
  const weights = logLikelihoods.map((value) => Math.exp(value - best));
  const width = Math.max(0.1, (high - low) / 2);
  const nearness = (rate: number): number =>
    Math.exp(-(((rate - (low + high) / 2) / width) ** 2) / 2);
  return (strength) =>
    sum(GRID.map((chance, index) => (weights[index] ?? 0) * nearness(rateAt(chance, strength)))) /
    sum(weights);
}
