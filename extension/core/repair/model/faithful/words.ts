// The words of an instruction, so that two versions of it can be compared whatever their layout.
import { sentencesOf } from "../../../task/instruction";

const FILLER = new Set(
  `a an and any are as at be by can do does file files for from has have in into is it its may must
  of on or output please should so that the their them then these this to will with you your`.split(
    /\s+/,
  ),
);

/** A path, a number and a name with underscores are each one word. An operator is one too. */
export function wordsOf(text: string): string[] {
  return text.toLowerCase().match(/\/?[\p{L}\d]+(?:[\w./'-]*[\p{L}\d])?|[<>≤≥%]=?/gu) ?? [];
}

export function isFiller(word: string): boolean {
  return FILLER.has(word);
}

export function sentencesIn(text: string): string[] {
  return sentencesOf(withoutBold(text))
    .map((sentence) => sentence.text.replace(/^\s*([-*+]|\d+[.)])\s+/, "").trim())
    .filter((sentence) => wordsOf(sentence).length);
}

/** The stars of a power, as in `2**3**2`, stay. */
function withoutBold(text: string): string {
  return text.replace(/\*\*(?=\S)([^*\n]*\p{L}[^*\n]*)\*\*/gu, "$1");
}

/** Without spacing and markup. */
export function compact(text: string): string {
  return withoutBold(text.toLowerCase()).replace(/[\s`"']/g, "");
}

/** The sentences of `text` that `other` does not have. */
export function sentencesNotIn(text: string, other: string): string[] {
  const known = new Set(sentencesIn(other).map(compact));
  return sentencesIn(text).filter((sentence) => !known.has(compact(sentence)));
}
