import { distance } from "fastest-levenshtein";

/** The name that `typed` is most likely a typo for, if any is close. */
export function likelyMeant(typed: string, names: string[]): string | undefined {
  const plain = (name: string): string => name.toLowerCase().replace(/[-_]/g, "");
  const letters = (name: string): string => plain(name).split("").sort().join("");
  const withoutUnit = (name: string): string => name.replace(/[-_](s|secs?|seconds|mb|mib)$/i, "");
  const slips = (name: string): number =>
    letters(name) === letters(typed) || withoutUnit(name) === withoutUnit(typed)
      ? Math.min(1, distance(plain(typed), plain(name)))
      : distance(plain(typed), plain(name));
  return names
    .filter((name) => slips(name) <= (name.length < 8 ? 1 : 2))
    .sort((a, b) => slips(a) - slips(b))[0];
}
