// What an instruction says about a path, which tells an asked-for file from a scratch file.
import path from "node:path";
import { readTaskText, type Task } from "./task";
import { escapeRegExp } from "../util/text";

export interface Sentence {
  text: string;
  line: number;
}

const LIST_ITEM = /^\s*([-*+|#]|\d+[.)])/;
const SENTENCE_END = /(?<=[.!?]\s)(?<!\b(?:[eE]\.g|[iI]\.e)\.\s)(?=\s*[A-Z`/])/;
const PATH_WORD = /[^\s`'"(),;:|]*[./][^\s`'"(),;:|]*[^\s`'"(),;:|.]/g;
const PLACEHOLDER = /\*+|<[^>]*>|\$?\{[^}]*\}|\[[^\]]*\]|\$\w+|(?<![A-Za-z])[A-Z]+(?![a-z])/g;

export class Instruction {
  private readonly sentences: Sentence[];
  private readonly patterns: { pattern: RegExp; sentence: Sentence }[];

  constructor(
    readonly file: string,
    readonly text: string,
    readonly workdir: string,
  ) {
    this.sentences = sentencesOf(text);
    this.patterns = this.sentences.flatMap((sentence) =>
      (sentence.text.match(PATH_WORD) ?? [])
        .flatMap((word) => patternFor(word) ?? [])
        .map((pattern) => ({ pattern, sentence })),
    );
  }

  /** The sentences that give this path, in full, in part or as a pattern such as `out/*.csv`. */
  naming(file: string): Sentence[] {
    const named = this.sentences.filter(({ text }) => namesPath(text, file));
    if (named.length) return named;
    return this.patterns
      .filter(({ pattern }) => pattern.test(file))
      .map(({ sentence }) => sentence);
  }

  /** The nearest folder above `file` that the text names, other than the working folder or a top one. */
  folderOf(file: string): { folder: string; sentences: Sentence[] } | undefined {
    for (let folder = path.posix.dirname(file); folder !== "/";) {
      if (folder === this.workdir || /^\/(app|etc|home|opt|root|srv|tmp|usr|var)$/.test(folder))
        break;
      const sentences = this.sentences.filter(({ text }) => namesPath(text, folder));
      if (sentences.length) return { folder, sentences };
      folder = path.posix.dirname(folder);
    }
    return undefined;
  }

  says(pattern: RegExp): boolean {
    return pattern.test(this.text);
  }

  hasWord(word: string): boolean {
    return hasWord(this.text, word);
  }
}

export async function readInstructionOf(
  task: Task,
  stepIndex: number,
  workdir: string,
): Promise<Instruction> {
  const file = task.steps[stepIndex]?.instructionFile ?? "instruction.md";
  return new Instruction(file, await readTaskText(task, file), workdir);
}

export function hasWord(text: string, word: string): boolean {
  return new RegExp(`(?<![\\p{L}\\d_])${escapeRegExp(word)}(?![\\p{L}\\d_])`, "iu").test(text);
}

/** Whether a text has the path, or an end of it that could be no other path. */
export function namesPath(text: string, file: string): boolean {
  const name = path.posix.basename(file);
  const ending = `(?<![\\p{L}\\d_.-])${escapeRegExp(name)}(?![\\p{L}\\d_-]|\\.\\w|/[^\\s\`'"),.])`;
  return [...text.matchAll(new RegExp(ending, "gu"))].some(({ index }) => {
    const lead = /[^\s`'"(=<>]*$/.exec(text.slice(Math.max(0, index - 300), index))?.[0] ?? "";
    if (!lead.endsWith("/")) {
      // A bare word such as "report" is a file name only in quotes, or before a slash.
      const isSetApart = /[`'"]/.test(text[index - 1] ?? "") || text[index + name.length] === "/";
      return name.includes(".") || isSetApart || /[A-Z].*[A-Z]|file$/.test(name);
    }
    const known = lead.replace(/^.*(~|\.|\$\w+|[}>])\//, "");
    return file.endsWith(known.startsWith("/") ? known + name : `/${known}${name}`);
  });
}

function patternFor(word: string): RegExp | undefined {
  const pieces = word.replace(/^\.\//, "").split(PLACEHOLDER);
  // "I/O" and "*" say too little to stand for a file.
  if (pieces.length < 2 || !/\p{Ll}{2}/u.test(pieces.join(""))) return undefined;
  if (!/\.\w+$/.test(word) && !word.startsWith("/")) return undefined;
  return new RegExp(
    `${word.startsWith("/") ? "^" : "/"}${pieces.map(escapeRegExp).join("[^/]+")}$`,
  );
}

export function sentencesOf(text: string): Sentence[] {
  const blocks: Sentence[] = [];
  let continues = false;
  for (const [index, line] of text.split("\n").entries()) {
    const block = blocks.at(-1);
    if (block && continues && line.trim() && !LIST_ITEM.test(line)) block.text += `\n${line}`;
    else blocks.push({ text: line, line: index + 1 });
    continues = line.trim() !== "";
  }
  return blocks.flatMap(({ text: block, line: first }) => {
    let line = first;
    return block.split(SENTENCE_END).map((piece) => {
      const sentence = { text: piece.replaceAll("\n", " "), line };
      line += piece.split("\n").length - 1;
      return sentence;
    });
  });
}
