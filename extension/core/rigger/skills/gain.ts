import type { Interval } from "../../runs/rates/statistics";

interface Side {
  passRate: number | null;
  interval: Interval | null;
}

/** A change of the pass rate, with its 95% interval. */
export interface Gain {
  value: number;
  interval: Interval;
}

/** Newcombe's interval for the difference of two rates, from their Wilson intervals. */
export function gainOf(before: Side, after: Side): Gain | null {
  const [from, to] = [before.passRate, after.passRate];
  if (from === null || to === null || !before.interval || !after.interval) return null;
  const value = to - from;
  const below = Math.hypot(to - after.interval[0], before.interval[1] - from);
  const above = Math.hypot(after.interval[1] - to, from - before.interval[0]);
  return { value, interval: [value - below, value + above] };
}

/** From the first measured round to the last. */
export function gainOver(rounds: { result?: Side }[]): Gain | null {
  const [first, ...later] = rounds.flatMap(({ result }) => result ?? []);
  const last = later.at(-1);
  return first && last ? gainOf(first, last) : null;
}

export function describeGain({ value, interval }: Gain): string {
  const signed = (number: number): string => `${number > 0 ? "+" : ""}${number.toFixed(2)}`;
  const isChance = interval[0] <= 0 && interval[1] >= 0;
  const range = interval.map(signed).join(" to ");
  return `The pass rate changed by ${signed(value)} (${range})${isChance ? ", which chance could explain" : ""}.`;
}
