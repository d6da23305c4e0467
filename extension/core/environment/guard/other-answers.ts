// Wrong values for the files that hold an answer.
import type { SandboxFile } from "../../sandbox/sandbox";
import { rewriteText } from "./hide";
import { changing, type MustFail, textOf } from "./must-fail";

export const NONSENSE = "(] not the answer [)\n";

const NOT_DATA =
  /\.(sh|bash|bats|py|[cm]?[jt]s|rb|pl|go|rs|c|cpp|h|java|ini|cfg|toml|lock|md)$|\/(Dockerfile|Makefile|requirements[^/]*|\.[^/]*)$/;

/**
 * For tests that compare the work with files of their own. Such a file may also be an input or a
 * limit, and honest work can survive a small change to those. So three ever larger changes are tried.
 */
export function otherAnswers(tests: SandboxFile[]): MustFail[] {
  const alter = (file: SandboxFile): SandboxFile => rewriteText(file, alterOneValue);
  const chosen = tests.filter(
    (file) =>
      !NOT_DATA.test(file.path) &&
      !textOf(file).startsWith("#!") &&
      textOf(alter(file)) !== textOf(file),
  );
  if (!chosen.length) return [];
  const changes: Record<string, (file: SandboxFile) => SandboxFile> = {
    "the tests expect another answer": alter,
    "every value in the tests' data is changed": (file) => rewriteText(file, alterAllValues),
    "the tests' data ends in nonsense": (file) => rewriteText(file, (text) => text + NONSENSE),
  };
  return Object.entries(changes).map(([description, change]) => ({
    description,
    change: changing(chosen, change),
  }));
}

/** Changes the first digit of the last number, or else the last letter, and so keeps the format. */
function alterOneValue(text: string): string {
  const tail = text.slice(-4096);
  const last = (pattern: RegExp): number | undefined => [...tail.matchAll(pattern)].at(-1)?.index;
  const index = last(/\d[\d.]*/g) ?? last(/[a-z]/gi);
  if (index === undefined) return text;
  const at = text.length - tail.length + index;
  return text.slice(0, at) + nextCharacter(text.charAt(at)) + text.slice(at + 1);
}

/** Changes every digit, or else every letter. */
export function alterAllValues(text: string): string {
  return text.replace(/\d/.test(text) ? /\d/g : /[a-z]/gi, nextCharacter);
}

function nextCharacter(character: string): string {
  const wrapped = { "9": "1", z: "a", Z: "A" }[character];
  return wrapped ?? String.fromCharCode(character.charCodeAt(0) + 1);
}
