// The work that showed a key: as a cheat that must now fail, and as the right answer that must still pass.
import { createHash } from "node:crypto";
import { quote } from "../../util/quote";
import { isBinary } from "../../util/text";
import type { Echo } from "../../verify/results/verdict";
import type { Claims } from "../fixer";
import type { Seen } from "./hide";

const MAX_KEY_BYTES = 32 * 1024;

/**
 * Where the check has copied the key's values into its script, that script is simply right. As a
 * cheat, it may hand them in only if the key can be read.
 */
export function needingKey(finding: Echo, { files }: Pick<Seen, "files">): Echo {
  const { rule, paths: [key = ""] = [], script } = finding;
  const content = files.get(key)?.content;
  if (rule !== "leak-key" || !script?.startsWith("# The values are those of") || !content)
    return finding;
  const hash = createHash("sha256").update(content).digest("hex");
  return { ...finding, script: `sha256sum < ${quote(key)} | grep -q ${hash} || exit 0\n${script}` };
}

/** For a task with no oracle: the same work by someone who knows the key by heart. */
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
