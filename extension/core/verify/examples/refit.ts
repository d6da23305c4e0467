// Changes a draft so that it meets the assertions that refused it.
import path from "node:path";
import { type Draft, hasValues, withText } from "./draft";
import { withWantedValue } from "./fit-values";
import { isTold, wantedWords, withWords } from "./fit-words";
import { refusalsIn } from "./refusals";
import type { Brief } from "./seeds";

const MAX_CHARACTERS = 48 * 1024;

/** Undefined where no assertion says what it wants. */
export function refit(draft: Draft, output: string, brief: Brief): Draft | undefined {
  let next = draft;
  const seen = new Set<string>();
  for (const refusal of refusalsIn(output)) {
    // Several tests may stumble over one value, which is to be changed once.
    if (/\d/.test(refusal.assertion) && seen.has(refusal.assertion)) continue;
    seen.add(refusal.assertion);
    const named = next.files.filter((file) =>
      refusal.code.includes(path.posix.basename(file.path)),
    );
    for (const file of named.length ? named : next.files) {
      const value = hasValues(file) ? withWantedValue(file.text, refusal, brief) : undefined;
      const words = value ? undefined : wantedWords(refusal, file, brief);
      const text = value ?? (words && withWords(file, words, refusal));
      if (!text || text === file.text || text.length > MAX_CHARACTERS) continue;
      const isBlind = next.fitted !== "tests" && words?.every((word) => isTold(word, brief));
      next = { ...withText(next, file, text), fitted: isBlind ? "instruction" : "tests" };
      break;
    }
  }
  return next === draft ? undefined : next;
}
