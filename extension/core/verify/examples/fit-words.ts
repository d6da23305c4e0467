// Adds the words that a test searches a file for: to its prose, or as a comment.
import { commentMarkOf, type DraftFile, hasValues } from "./draft";
import type { Refusal } from "./refusals";
import type { Brief } from "./seeds";
import { isJson, isProse, listsIn, mapValues, slotsOf } from "./slots";

const MAX_INPUTS = 3;
const INPUT_BYTES = 8192;

export function isTold(word: string, { instruction }: Brief): boolean {
  return instruction.text.toLowerCase().includes(word.toLowerCase());
}

/** What a test searches the text for. Of several that would do, one that the instruction has. */
export function wantedWords(
  { assertion, code }: Refusal,
  file: DraftFile,
  brief: Brief,
): string[] | undefined {
  if (/^not | not in /.test(assertion)) return undefined;
  const searched = [...assertion.matchAll(/'([^'\n]+)' in ['"]/g)].flatMap(
    (match) => match[1] ?? [],
  );
  const listed = /^(False|\d+ >=? \d+)$/.test(assertion) ? (listsIn(code).at(-1) ?? []) : [];
  const missing = (searched.length ? searched : listed).filter(
    (word) => !/\\|\.\.\./.test(word) && !file.text.includes(word),
  );
  // A program may be searched for names from the instruction or an input, or have to be long.
  if (!missing.length)
    return commentMarkOf(file.path) && /^(\(?(False|None)|\d+ >=? \d+$)/.test(assertion)
      ? namesIn(brief, file)
      : undefined;
  const told = missing.filter((word) => isTold(word, brief));
  if (told.length) return told;
  return hasValues(file) ? missing.slice(0, 1) : missing;
}

function namesIn({ instruction, inputs }: Brief, { text }: DraftFile): string[] | undefined {
  const all = [
    instruction.text,
    ...inputs.slice(0, MAX_INPUTS).map(({ content }) => content.toString("latin1", 0, INPUT_BYTES)),
  ].flatMap((source) => source.match(/[a-z]\w{3,}/gi) ?? []);
  const names = [...new Set(all)].filter((name) => !text.includes(name));
  return names.length ? names : undefined;
}

export function withWords(file: DraftFile, words: string[], { code }: Refusal): string {
  const added = words.join(" ");
  if (file.source === "words") return `${file.text}\n${added}`;
  if (!hasValues(file))
    return isJson(file.text)
      ? file.text
      : `${file.text}\n${commentMarkOf(file.path) ?? "#"} ${added}`;
  const sentences = slotsOf(file.text).filter(({ value }) => isProse(value));
  const meant = sentences.filter(({ key }) => key && code.includes(key));
  const offsets = (meant.length ? meant : sentences).map(({ offset }) => offset);
  return mapValues(file.text, ({ offset, value }) =>
    offsets.includes(offset) ? `${value} ${added}` : undefined,
  );
}
