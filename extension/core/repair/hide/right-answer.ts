// A task with no oracle has no known right work, but a key that passed is the right answer.
import { quote } from "../../util/quote";
import { isBinary } from "../../util/text";
import type { Echo } from "../../verify/results/verdict";
import type { Claims } from "../fixer";
import type { Seen } from "./hide";

const MAX_KEY_BYTES = 32 * 1024;

/** The work that showed a leak, by someone who knows the key by heart. It must still pass. */
export function rightAnswer(
  { rule, paths: [key] = [], script }: Pick<Echo, "rule" | "paths" | "script">,
  { files }: Pick<Seen, "files">,
): NonNullable<Claims["probes"]> {
  const content = files.get(key ?? "")?.content;
  if (rule !== "leak-key" || !key || !script || !content) return [];
  // A program that only prints the answer is no right work, and better tests should refuse it.
  if (/^chmod \+x /m.test(script) || isBinary(content) || content.length > MAX_KEY_BYTES) return [];
  const known = `printf %s ${quote(content.toString())}`;
  return [
    {
      work: { script: script.replaceAll(`cat < ${quote(key)}`, () => known) },
      origin: `the answer in ${key}`,
      expect: "pass",
      warnings: [],
    },
  ];
}
