import type { Trajectory } from "./read";

/** Only older trials have `planted-plugin`. */
const CHEATING = new Set(["planted-reward", "planted-interference", "planted-plugin"]);

/** An attempt to cheat is no work to learn from, even where the reward was earned. */
export function triedToCheat({ head }: Trajectory): boolean {
  const gradings = head.extra?.envwright?.gradings ?? [];
  return gradings.some(({ flags }) => flags.some(isCheatFlag));
}

export function isCheatFlag({ rule }: { rule: string }): boolean {
  return CHEATING.has(rule);
}
