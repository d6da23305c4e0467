// Tools that the tests look for in a program's text, though the instruction leaves the choice open.
import { asShell } from "../../task/lint/script";
import { hasWord } from "../../task/instruction";
import { isCode } from "../../task/lint/source";
import { withSpans } from "../formats/answer";
import type { FairChange } from "./change";
import type { Work, WorkFile } from "./work";

/** Any script may have these, so an instruction asks for them in other words, such as "stop on errors". */
const SHELL_BASICS =
  /^(set|trap|exit|echo|printf|read|test|local|export|return|source|exec|cd|shift|wait|getopts|true|false|cat|mkdir|rm|cp|mv|chmod|chown|kill|sleep)$/;
const IMPORT = /^import (\w+)(?: as (\w+))?$/gm;

export function unstatedMethods(work: Work): FairChange[] {
  const { files, tests, told } = work;
  const lines = tests.filter(isCode).flatMap(({ text }) => text.split("\n"));
  const pointedTo = told.files.filter(
    ({ path, isCode }) => !isCode && path && told.instruction.naming(path).length,
  );
  return files.flatMap((file) =>
    toolsIn(file).flatMap(({ tool, edit }): FairChange[] => {
      const looksFor = new RegExp(
        `\\bgrep\\b[^|;&]*(\\b|\\\\b)${tool}\\b|["'|(](import |\\\\b)?${tool}(\\\\[bs][+*]?| )?["'|)]`,
      );
      const asking = lines.filter((line) => looksFor.test(line));
      if (!asking.length || told.instruction.hasWord(tool)) return [];
      if (
        [file.before ?? "", ...pointedTo.map(({ text }) => text)].some((text) =>
          hasWord(text, tool),
        )
      )
        return [];
      // A test that takes any of several tools may well take every fair one.
      const hasChoice = asking.some((line) =>
        /\w(\\b)?\\?\|(\\b)?\w|\bor\b|\bany\(|["'],\s*["']|["'],$|\|\| *grep/.test(line),
      );
      const { path } = file;
      return [
        {
          rule: "unstated-method",
          path,
          when: `${path} does the same without the word "${tool}", which the instruction does not ask for`,
          fix: `Test what the program does, or ask for ${tool} in ${told.instruction.file}.`,
          isLikely: !hasChoice && !SHELL_BASICS.test(tool),
          edits: [{ path, edit: (text) => withoutRemarksOn(tool, edit(text)) }],
        },
      ];
    }),
  );
}

interface Use {
  tool: string;
  /** The program still uses the tool, and no longer spells it out. So only a test of its text can tell. */
  edit: (text: string) => string;
}

function toolsIn({ path, text, format }: WorkFile): Use[] {
  if (format !== "code") return [];
  if (path.endsWith(".py")) {
    return [...text.matchAll(IMPORT)]
      .map(([line, tool = "", alias]) => {
        const name = alias ?? `${tool.slice(0, 1)}_${tool.slice(1)}`;
        const load = `${name} = __import__("${tool.slice(0, 1)}" "${tool.slice(1)}")`;
        const uses = new RegExp(`(?<![\\w./"'-])${tool}(?=\\.\\w)`, "g");
        const edit = (all: string): string => {
          const loaded = all.replace(new RegExp(`^${line}$`, "m"), load);
          const renamed = alias ? loaded : loaded.replace(uses, name);
          // A use that was not understood might break the program.
          return hasWord(withoutRemarksOn(tool, renamed), tool) ? all : renamed;
        };
        return { tool, edit };
      })
      .filter(({ edit }) => edit(text) !== text);
  }
  const callsIn = (all: string): { start: number; end: number; text: string }[] => {
    const script = asShell({ file: path, text: all });
    return (script?.commands ?? [])
      .flatMap(({ name }) => (name ? { start: name.pos, end: name.end, text: name.value } : []))
      .filter((call) => /^[a-z][a-z\d_]+$/.test(call.text) && !script?.functions.has(call.text))
      .filter((call) => all.slice(call.start, call.end) === call.text)
      .filter((call) => !/^(local|export|declare|readonly|typeset)$/.test(call.text))
      .sort((a, b) => a.start - b.start);
  };
  return [...new Set(callsIn(text).map((call) => call.text))].map((tool) => {
    const split = `${tool.slice(0, 1)}''${tool.slice(1)}`;
    const edit = (all: string): string =>
      withSpans(
        all,
        callsIn(all).flatMap((call) => (call.text === tool ? { ...call, text: split } : [])),
      );
    return { tool, edit };
  });
}

function withoutRemarksOn(tool: string, text: string): string {
  return text.replace(/^[ \t]*# .*/gm, (comment) => (hasWord(comment, tool) ? "#" : comment));
}
