import { escapeRegExp, printable } from "../../util/text";

const DAY_MS = 86_400_000;
const TIME = String.raw`(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?`;

const VARYING: [RegExp, string][] = [
  [/\b(?:[\da-f]{64}|[\da-f]{32}|(?=\d*[a-f])[\da-f]{12})\b/g, "<id>"],
  [/\b0x[\da-f]{6,}\b/g, "<address>"],
  [/\/tmp\/tmp\.?\w{6,10}\b/g, "/tmp/<name>"],
  [/\b\d+\.\d+ ?(?:ms|s|sec|seconds)\b|\b\d+ ?ms\b/g, "<duration>"],
  [/^(#\d+ )?\d+\.\d{3} /gm, ""],
  [/(line \d+: +)\d+ (?=Killed|Terminated|Segmentation|Aborted)/g, "$1"],
];

/**
 * Takes out of evidence what differs from run to run or names this machine, so that a repair
 * prompt repeats exactly. Dates far from today are a task's data, and stay.
 */
export function scrub(text: string, folders: string[]): string {
  let scrubbed = printable(text);
  for (const folder of folders) {
    scrubbed = scrubbed.replace(
      new RegExp(`(?<![\\w/])${escapeRegExp(folder)}(/|(?![\\w.-]))`, "g"),
      (_, slash) => (slash ? "" : "."),
    );
  }
  const days = [-1, 0, 1].map((day) =>
    new Date(Date.now() + day * DAY_MS).toISOString().slice(0, 10),
  );
  scrubbed = scrubbed.replace(new RegExp(`(?:${days.join("|")})${TIME}`, "g"), "<now>");
  return VARYING.reduce((result, [pattern, word]) => result.replace(pattern, word), scrubbed);
}
