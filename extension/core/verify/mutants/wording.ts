// What a task's words say of a mutant that survives. They lower a finding, and never skip a run.
import type { Vocabulary } from "./values";

/** What the task says about a changed path. */
export interface Brief extends Vocabulary {
  /** The sentences that name it. */
  sentences: string;
  instruction: string;
  /** The instruction without what it says of other outputs. By default, all of it. */
  passage?: string;
  /** The files that the agent works from. */
  inputs?: { path: string; text: string }[];
}

const BOUND =
  /\bat (least|most)\b|\bor (more|less|higher|lower|better)\b|\b(exceed|no more than|better than|faster than)/i;
const ANY_CONTENT =
  /\b(any|arbitrary) (content|text)|\bcontents? (does|do)(n't| not) matter|\bempty file|\bmarker\b|(?<!(not|n't|never|without) )\btouch\b/i;
const ASKS_FOR_PROSE =
  /\b(explain|explanation|describe\b|describing|documenting|write-?up|in your own words|justif|why\b)/i;
const ALLOWS_MISTAKES = /\bas (many|much)\b[^.]*\bas (possible|you can)|\b(at least|over) \d+ ?%/i;
const SEVERAL_FAULTS = /\b(bugs|errors|faults|mistakes|problems|issues|defects)\b/i;
const ORDER =
  /(?<!\b(not|n't) (be |need to be |have to be )?)\bsorted\b|\bsort (them|the|it|by|each|all)\b|\b(ascending|descending|alphabetical|chronological|lexicographic)|\b(ordered|ranked) by\b|\bin (the |this |that )?(same |original |following |reverse )?order\b(?! to)|\b(\w+est|most|least)\b[^.]{0,30}\b(first\b|to (the )?(\w+est|most|least)\b)/i;
const ANY_ORDER =
  /\b(any|no particular|whatever|arbitrary) order|\border\b[^.]{0,40}\b((does|do)(n't| not) matter|is (not important|irrelevant|free))/i;
const DIGEST = /\b(fingerprint|checksum|digest|hash|sha-?\d+|md5)/i;
const LAYOUT = /\b(format|layout|per line|own line|indent)/i;

export function statesBound({ instruction }: Brief): boolean {
  return BOUND.test(instruction);
}

export function allowsMistakes({ instruction }: Brief): boolean {
  return ALLOWS_MISTAKES.test(instruction);
}

export function allowsAnyContent({ sentences, instruction }: Brief): boolean {
  return ANY_CONTENT.test(sentences || instruction);
}

export function asksForProse({ sentences }: Brief): boolean {
  return ASKS_FOR_PROSE.test(sentences);
}

export function asksForDigest({ instruction, passage = instruction }: Brief): boolean {
  return DIGEST.test(passage);
}

export function namesSeveralFaults({ instruction }: Brief): boolean {
  return SEVERAL_FAULTS.test(instruction);
}

export function asksForLayout({ instruction, passage = instruction }: Brief): boolean {
  return LAYOUT.test(passage);
}

/** `key` is that of the list, where the file has several. `unclear`: perhaps of something else. */
export function orderOf(brief: Brief, key?: string): "asked" | "unclear" | "free" {
  const { instruction, passage = instruction } = brief;
  if (ANY_ORDER.test(passage) || !ORDER.test(instruction)) return "free";
  const parts = key ? passage.split(/\n|\. /).filter((part) => part.includes(key)) : [passage];
  return parts.some((part) => ORDER.test(part)) ? "asked" : "unclear";
}
