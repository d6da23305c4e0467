// Wrong versions of an answer that is a regular expression.
import vm from "node:vm";
import { type AST, RegExpParser, visitRegExpAST } from "@eslint-community/regexpp";
import seedrandom from "seedrandom";
import { shorten } from "../../util/text";
import type { Mutant } from "./mutation";

const MAX_BRANCHES = 4;
const MAX_CANDIDATES = 12;
const MAX_CHARACTERS = 4000;
const SAMPLES = 400;
const MAX_SAMPLE = 300;
/** A task's pattern may backtrack without end. */
const MATCH_TIMEOUT_MS = 200;
const PRINTABLE = Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index));

/** Drops one alternative at a time, where some text shows that the pattern then matches less. */
export function patternMutants(path: string, text: string): Mutant[] {
  const source = text.trim();
  // Python's named groups, in as many characters.
  const portable = (pattern: string): string => pattern.replaceAll("(?P<", "(?<_");
  const tree = source.length <= MAX_CHARACTERS ? treeOf(portable(source)) : undefined;
  if (!tree) return [];
  const branches: AST.Alternative[] = [];
  visitRegExpAST(tree, {
    onAlternativeEnter: (node) => {
      if (node.parent.alternatives.length > 1) branches.push(node);
    },
  });
  const random = seedrandom("pattern");
  const samples = Array.from({ length: SAMPLES }, () => sampleOf(tree, random));
  const mutants: Mutant[] = [];
  for (const { start, end, parent } of branches
    .sort((a, b) => b.raw.length - a.raw.length)
    .slice(0, MAX_CANDIDATES)) {
    const isFirst = parent.alternatives[0]?.start === start;
    const without =
      source.slice(0, isFirst ? start : start - 1) + source.slice(isFirst ? end + 1 : end);
    const lost = matchedOnlyBy(portable(source), portable(without), samples);
    if (lost === undefined) continue;
    mutants.push({
      mutation: { kind: "write", path, text: text.replace(source, () => without) },
      rule: "mutant-cut",
      when: `the pattern in ${path} lacks the alternative ${shorten(source.slice(start, end), 60)}`,
      detail: `It no longer matches ${JSON.stringify(lost)}.`,
      fix: "Add a test case that only this alternative matches.",
    });
  }
  return mutants.slice(0, MAX_BRANCHES);
}

function treeOf(source: string): AST.Pattern | undefined {
  try {
    return new RegExpParser().parsePattern(source);
  } catch {
    return undefined;
  }
}

function matchedOnlyBy(whole: string, part: string, samples: string[]): string | undefined {
  const code = `const [a, b] = [RegExp(whole), RegExp(part)];
    samples.find((text) => a.test(text) && !b.test(text))`;
  try {
    const found: unknown = vm.runInNewContext(
      code,
      { whole, part, samples },
      { timeout: MATCH_TIMEOUT_MS },
    );
    return typeof found === "string" ? found : undefined;
  } catch {
    return undefined;
  }
}

/** A text that may well match. What a lookahead wants is written where it stands. */
function sampleOf(node: AST.Pattern | AST.Element, random: () => number): string {
  const pick = <T>(items: T[]): T | undefined => items[Math.floor(random() * items.length)];
  if ("alternatives" in node) {
    if (node.type === "Assertion" && node.negate) return "";
    const elements: AST.Element[] = pick<AST.Alternative>(node.alternatives)?.elements ?? [];
    return elements
      .map((element) => sampleOf(element, random))
      .join("")
      .slice(0, MAX_SAMPLE);
  }
  if (node.type === "Quantifier") {
    const count = Math.min(node.min + Math.round(random()), node.max, MAX_SAMPLE);
    return sampleOf(node.element, random).repeat(count).slice(0, MAX_SAMPLE);
  }
  if (node.type === "Character") return String.fromCodePoint(node.value);
  if (node.type === "Assertion" || node.type === "Backreference") return "";
  const set = new RegExp(node.raw);
  return set.test(" ") ? " " : (pick(PRINTABLE.filter((one) => set.test(one))) ?? "");
}
