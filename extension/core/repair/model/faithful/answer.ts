// Whether what a repair adds to the instruction gives the answer away.
import type { Objection } from "../../../review/proposals/proposal";
import type { SeenFile } from "../../../verify/audit/view";
import { formatOf } from "../../../verify/survey/paths";
import { compact, wordsOf } from "./words";

/** A shorter text may well be in the instruction by chance. */
const SHORTEST_ANSWER = 6;
const SHORTEST_CODE = 20;
const MOST_CODE_LINES = 2;
const MOST_STUDIED_CHARACTERS = 200_000;

const EXPECTED =
  /(?:==|-eq|\b(?:expected|answer|correct)\w* *=|assertEqual\(.*,|\]? = (?=.*\]))\s*(-?\d[\d.]*|"[^"\n]*"|'[^'\n]*')|\bassert ("[^"\n]*"|'[^'\n]*') in\b/gi;
/** Such numbers are part of an interface, and no result of the work. */
const OF_FORM = /\blen\(|status|returncode|exit|mode\b|\bport\b/i;

export interface Answers {
  /** The text of the oracle's own files. */
  oracle: string;
  /** The files that it leaves. */
  outputs: SeenFile[];
  /** The tests' code. */
  tests: string;
  /** What the findings say is not stated. Those names may be stated, though the answer has them. */
  unstated: string;
}

export function judgeAnswer(before: string, after: string, answers: Answers): Objection[] {
  const [old, now] = [new Set(wordsOf(before)), new Set(wordsOf(after))];
  const [oldText, newText] = [compact(before), compact(after)];
  const unstated = new Set(wordsOf(answers.unstated));
  const isTold = (word: string): boolean => now.has(word) && !old.has(word);
  const isQuoted = (text: string, shortest: number): boolean => {
    const quote = compact(text);
    return quote.length >= shortest && newText.includes(quote) && !oldText.includes(quote);
  };

  function inCode(code: string): string[] {
    const lines = code
      .split("\n")
      .filter((line) => compact(line).length >= SHORTEST_CODE && !/^\s*(#|\/\/)/.test(line));
    const told = [...new Set(lines.filter((line) => isQuoted(line, SHORTEST_CODE)))];
    return told.length > Math.min(MOST_CODE_LINES, lines.length / 2) ? told : [];
  }

  function inData(text: string): string[] {
    if (isQuoted(text, SHORTEST_ANSWER)) return [text];
    const isSecret = (word: string): boolean =>
      !old.has(word) && (/\d/.test(word) || !unstated.has(word));
    const lines = withoutLabels(text);
    const values = [...new Set(lines.flatMap(wordsOf))].filter(isSecret);
    if (values.filter(isTold).length > values.length / 2) return values.filter(isTold);
    const hasFigure = (line: string): boolean =>
      wordsOf(line).some((word) => /\d/.test(word) && isSecret(word));
    return lines.filter((line) => hasFigure(line) && isQuoted(line, SHORTEST_ANSWER));
  }

  const expected = answers.tests
    .split("\n")
    .filter((line) => !OF_FORM.test(line))
    .flatMap((line) =>
      [...line.matchAll(EXPECTED)].flatMap((match) => wordsOf(match[1] ?? match[2] ?? "")),
    )
    .filter((word) => /\d.|.\d/.test(word) && isTold(word) && !unstated.has(word));
  const sources: [string, string[]][] = [
    ["the oracle's commands", inCode(answers.oracle)],
    ...answers.outputs.map(({ path, text = "" }): [string, string[]] => {
      const start = text.slice(0, MOST_STUDIED_CHARACTERS);
      const isCode = ["code", "config"].includes(formatOf(path, Buffer.from(start)));
      return [`what the oracle writes to ${path}`, isCode ? inCode(start) : inData(start)];
    }),
    ["values that the tests expect", [...new Set(expected)]],
  ];
  return sources
    .filter(([, told]) => told.length)
    .slice(0, 1)
    .map(([source, told]) => ({
      code: "answer-stated",
      message: `The instruction now gives ${source}. State the form of the answer, with made-up values in any example.`,
      evidence: told.slice(0, 5).join("\n").slice(0, 1000),
    }));
}

/** The lines without a table's header and without keys, which an instruction has to state. */
function withoutLabels(text: string): string[] {
  const lines = text.split("\n").filter((line) => line.trim());
  const hasHeader = lines.length > 1 && /^[^\d:=]*[,\t][^\d:=]*$/.test(lines[0] ?? "");
  return lines
    .slice(Number(hasHeader))
    .map((line) => line.replace(/"[^"]{0,200}"\s*:|^\s*[\p{L}_ -]{1,200}[:=]/gu, ""));
}
