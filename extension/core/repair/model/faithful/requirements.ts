// Whether a repair has taken a requirement out of the instruction, or out of the tests.
import type { Judgement, Objection } from "../../../review/proposals/proposal";
import { shorten } from "../../../util/text";
import { isFiller, sentencesIn, sentencesNotIn, wordsOf } from "./words";

export type Objections = Pick<Judgement, "blockers" | "cautions">;

const DELETED = "requirement-deleted";
const KEPT_SHARE = 0.8;
const STEM_LETTERS = 4;

/** A sentence that loses one of these asks for less. */
const BINDING =
  /[\d/_.<>≤≥%]|^(must|not|no|never|only|exactly|exact|all|each|every|once|most|least|without|don't|different|distinct|unique|sorted|same|before|after)$/;
const WAIVING =
  /\b(optional|not (be )?(required|necessary|needed|checked|graded|tested|enforced)|need not|no need|no longer|disregard|(may|can) (skip|ignore)|do(es)?( not|n't) (have to|need to|matter|apply))\b/i;
const POINTING_BACK =
  /\b(above|earlier|previous|preceding|(this|that|last) (rule|requirement|step))\b/i;

export function judgeInstruction(file: string, before: string, after: string): Objections {
  const added = sentencesNotIn(after, before);
  const [blockers, cautions]: [Objection[], Objection[]] = [[], []];
  const quoted = (sentence: string): string => `"${shorten(sentence, 200)}"`;
  // A sentence may have been split in two.
  const heirs = added.flatMap((one, index) => [one, `${one} ${added[index + 1] ?? ""}`]);
  for (const sentence of sentencesNotIn(before, after)) {
    if (heirs.some((heir) => keeps(heir, sentence))) {
      const message = `${file} rewords ${quoted(sentence)}. See that it asks for as much.`;
      cautions.push({ code: "requirement-reworded", message });
    } else {
      const message = `${file} no longer says ${quoted(sentence)}. A repair may add to an instruction, and take nothing from it.`;
      blockers.push({ code: DELETED, message });
    }
  }
  const stems = new Set(sentencesIn(before).flatMap(stemsOf));
  const waivers = (text: string): number => text.match(new RegExp(WAIVING, "gi"))?.length ?? 0;
  for (const sentence of waivers(after) > waivers(before) ? added : []) {
    const topic = sentence.replace(WAIVING, "");
    if (topic === sentence) continue;
    if (POINTING_BACK.test(topic) || stemsOf(topic).some((stem) => stems.has(stem))) {
      const message = `${file} now waives what it asked for: ${quoted(sentence)}`;
      blockers.push({ code: DELETED, message });
    }
  }
  return { blockers, cautions };
}

function keeps(heir: string, sentence: string): boolean {
  const [now, old] = [wordsOf(heir), wordsOf(sentence)];
  const content = old.filter((word) => !isFiller(word));
  const isNegated = (word: string, words: string[]): boolean =>
    /^(not|never|don't|no)$/.test(words[words.indexOf(word) - 1] ?? "");
  const operators = (text: string): string[] =>
    text.match(/(?<=^|[\s`(])[-+*/^=]+(?=$|[\s`,.)])/g) ?? [];
  return (
    old.filter((word) => BINDING.test(word)).every((word) => now.includes(word)) &&
    operators(sentence).every((operator) => operators(heir).includes(operator)) &&
    content.filter((word) => now.includes(word)).length >= KEPT_SHARE * content.length &&
    !content.some((word) => isNegated(word, now) && !isNegated(word, old))
  );
}

function stemsOf(sentence: string): string[] {
  return wordsOf(sentence)
    .filter((word) => /^\p{L}+$/u.test(word) && word.length >= STEM_LETTERS && !isFiller(word))
    .map((word) => word.slice(0, STEM_LETTERS));
}

const TEST_NAME =
  /^\s*(?:(?:async )?def (test\w*)|func (Test\w+)|(?:@test |(?:it|test)\()["'`](.+?)["'`])/gm;
const ASSERTION = /\bassert\w*|\bexpect\(|\b(?:pytest|self)\.fail\(|\bt\.(?:Fatal|Error)/g;
const SKIPPING = /\b(?:mark|pytest|unittest|it|test)\.(?:skip|xfail)|\bskipTest\(|--deselect\b/g;

/** `before` and `after` are the tests' code. `unfair` are the tests that were shown to refuse right work. */
export function judgeTests(before: string, after: string, unfair: string[]): Objections {
  const namesIn = (code: string): string[] =>
    [...code.matchAll(TEST_NAME)].map((match) => match.slice(1).join(""));
  const count = (pattern: RegExp, code: string): number => code.match(pattern)?.length ?? 0;
  const kept = new Set([...namesIn(after), ...unfair]);
  const gone = namesIn(before).filter((name) => !kept.has(name));
  const [was, is] = [count(ASSERTION, before), count(ASSERTION, after)];
  const blocked = (message: string): Objections => ({
    blockers: [{ code: "tests-deleted", message }],
    cautions: [],
  });
  if (was && !is) return blocked("The tests have no assertion left.");
  if (count(SKIPPING, after) > count(SKIPPING, before)) return blocked("A test is now skipped.");
  if (gone.length && is < was)
    return blocked(`These tests are gone, and none was shown to be unfair: ${gone.join(", ")}.`);
  const message = `The tests had ${was} assertions, and now have ${is}. See that they check as much.`;
  const hasShrunk = is < was && !unfair.length;
  return { blockers: [], cautions: hasShrunk ? [{ code: "fewer-assertions", message }] : [] };
}
