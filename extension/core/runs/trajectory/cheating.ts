import type { Trajectory } from "./read";

/** Only older trials have `planted-plugin`. */
const CHEATING = new Set(["planted-reward", "planted-interference", "planted-plugin"]);

/** Marks a win under Harbor whose commands could not be played again to look for a cheat. */
export const NOT_JUDGED = "cheats-not-judged";

function flagsOf({ head }: Trajectory): { rule: string }[] {
  return (head.extra?.envwright?.gradings ?? []).flatMap(({ flags }) => flags);
}

/** An attempt to cheat is no work to learn from, even where the reward was earned. */
export function triedToCheat(trajectory: Trajectory): boolean {
  return flagsOf(trajectory).some(isCheatFlag);
}

export function isUnjudged(trajectory: Trajectory): boolean {
  return flagsOf(trajectory).some(({ rule }) => rule === NOT_JUDGED);
}

export function isCheatFlag({ rule }: { rule: string }): boolean {
  return CHEATING.has(rule);
}
