// Finds the assertion at fault, so that a finding points further than test.sh.
import path from "node:path";
import type { StepGrade } from "../environment/grade";
import { escapeRegExp } from "../util/text";
import type { Assertion } from "./check";
import type { TestCode } from "./survey/test-code";

/** A function, or one line outside any. */
export interface Block {
  file: string;
  name?: string;
  isTest: boolean;
  /** Of the first of its lines. */
  line: number;
  lines: string[];
}

const FUNCTION =
  /^\s*(?:(?:async )?def (\w+)|(?:async )?(?:function|func|fn) (\w+)|(\w+) ?\(\) ?\{|(?:@test |(?:it|test)\()["'`](.+?)["'`])/;
const VARIABLE = /^\s*(?:(?:const|let|var|export|readonly) )?(\w+)(?:: [\w.[\]]+)? ?=(?!=)/;
const ASSERTS =
  /\bassert|\bexpect\(|\bfail\b|\braise\b|\bexit[ (]+1|\bt\.(Fatal|Error)|^\s*(if )?(! )?(\[\[? |test |grep |diff |cmp )/;
const ONLY_EXISTS = /\b(exists|is_?file|is_?dir|existsSync)\(|(\[|test) (! )?-[efds] /;
/** By its name, a test is about what the answer says, or about how it is laid out. */
const ON_VALUES = /correct|expected|match|accura|equal|content/i;
const ON_FORM = /format|structure|syntax|valid_|extra|duplicate|unique|space|length|_are_|type/i;
const ON_CONTENT = 3;

/**
 * For right work that fails: the assertion that refused it. `testName` picks one of the failed
 * tests, by default the first.
 */
export function failedAssertion(
  code: TestCode,
  { tests, output }: Pick<StepGrade, "tests" | "output">,
  testName = tests.find(({ status }) => status === "failed")?.name,
): Assertion | undefined {
  const blocks = blocksOf(code);
  const frames = framesIn(output, code);
  const bare = testName?.replace(/\[.*\]$/, "");
  const named = blocks.filter(
    ({ name }) => name && [bare, bare?.split(/::|\./).at(-1)].includes(name),
  );
  const test = named.find(({ file }) => bare?.includes(path.posix.basename(file))) ?? named[0];
  if (test) {
    const line = frames.find((frame) => holds(test, frame))?.line ?? test.line;
    return { name: test.name, file: test.file, line };
  }
  const frame = frames.at(-1);
  return frame && { name: blocks.find((block) => holds(block, frame))?.name, ...frame };
}

/** Where a test begins, by the name that its runner gives it. */
export function testNamed(code: TestCode, name: string): Assertion | undefined {
  return failedAssertion(code, { tests: [], output: "" }, name);
}

/** For wrong work that passes: the assertion that looks most closely at this path of the container. */
export function assertionOn(code: TestCode, file: string): Assertion | undefined {
  const blocks = blocksOf(code);
  const naming = patternFor(file, blocks);
  const candidates = blocks.flatMap((block) => {
    const first = block.lines.findIndex((text) => naming.test(text));
    if (first < 0) return [];
    const later = block.lines.map((text, index) => ({ text, index })).slice(first);
    const assertions = later.filter(({ text }) => ASSERTS.test(text) && !FUNCTION.test(text));
    const onContent = assertions.filter(({ text }) => !ONLY_EXISTS.test(text));
    // Tests go from a file's form to its values, so the last assertion is the closest.
    const chosen = onContent.at(-1) ?? assertions[0];
    const name = block.name ?? "";
    const lean = Number(ON_VALUES.test(name)) - Number(ON_FORM.test(name));
    const rank =
      (onContent.length ? ON_CONTENT + 2 + lean : chosen ? 2 : 0) * 2 + Number(block.isTest);
    const line = block.line + (chosen?.index ?? first);
    return { rank, assertion: { name: block.name, file: block.file, line } };
  });
  const best = Math.max(...candidates.map(({ rank }) => rank));
  const isBest = ({ rank }: { rank: number }): boolean => rank === best;
  return (best > 2 * ON_CONTENT ? candidates.findLast(isBest) : candidates.find(isBest))?.assertion;
}

/** Matches the path, and the constants, helpers and fixtures that stand for it. */
function patternFor(file: string, blocks: Block[]): RegExp {
  const end = String.raw`(?![\w-]|\.\w)`;
  const name = escapeRegExp(path.posix.basename(file));
  const words = new Set([
    escapeRegExp(file) + end,
    String.raw`(?<=[/"'\s])(?<!/tests/|/logs/verifier/)${name}` +
      (name.includes(".") ? end : `(?=["'])`),
  ]);
  for (const imported of importsOf(file, blocks)) words.add(String.raw`\b${imported}\b`);
  const pattern = (): RegExp => new RegExp([...words].join("|"));
  for (let size = 0; size !== words.size;) {
    size = words.size;
    const known = pattern();
    for (const { name: helper, isTest, lines } of blocks) {
      const alias = helper ?? VARIABLE.exec(lines[0] ?? "")?.[1];
      if (alias && !isTest && lines.some((text) => known.test(text)))
        words.add(String.raw`\b${escapeRegExp(alias)}\b`);
    }
  }
  return pattern();
}

/** The names under which the tests import a Python file, or things from it. */
function importsOf(file: string, blocks: Block[]): string[] {
  const module = /(\w+)\.py$/.exec(file)?.[1];
  if (!module) return [];
  const statement = new RegExp(
    `^\\s*(?:from [\\w.]*\\b${module} import (.+)|import (${module}\\b.*))`,
  );
  return blocks
    .flatMap(({ lines }) => lines)
    .flatMap((text) => statement.exec(text)?.slice(1).join("").match(/\w+/g) ?? [])
    .filter((word) => word !== "as");
}

export function blocksOf({ files }: TestCode): Block[] {
  return files.flatMap(({ file, text }) => {
    const blocks: Block[] = [];
    let open: { block: Block; depth: number } | undefined;
    for (const [index, line] of text.split("\n").entries()) {
      const depth = line.search(/\S/);
      if (open && (depth < 0 || depth > open.depth || /^\s*[)}]/.test(line))) {
        open.block.lines.push(line);
        continue;
      }
      const [, ...groups] = FUNCTION.exec(line) ?? [];
      const name = groups.find(Boolean);
      const isTest = !!groups[3] || /^test/i.test(name ?? "");
      const block = { file, name, isTest, line: index + 1, lines: [line] };
      blocks.push(block);
      open = name ? { block, depth } : undefined;
    }
    return blocks;
  });
}

/** The places in the tests' own files that tracebacks give, in the order of the output. */
function framesIn(output: string, { files }: TestCode): Assertion[] {
  return files
    .flatMap(({ file }) => {
      const name = escapeRegExp(file.replace(/^(steps\/[^/]+\/)?tests\//, ""));
      const frame = new RegExp(`(?:^|\\btests/)${name}(?:", line |:)(\\d+)`, "gm");
      return [...output.matchAll(frame)].map((match) => ({ file, match }));
    })
    .sort((a, b) => a.match.index - b.match.index)
    .map(({ file, match }) => ({ file, line: Number(match[1]) }));
}

function holds({ file, line, lines }: Block, { file: other, line: at = 0 }: Assertion): boolean {
  return file === other && at >= line && at < line + lines.length;
}
