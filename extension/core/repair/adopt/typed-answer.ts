// An answer that a win only typed: whether the agent had seen it, and which command worked it out.
import path from "node:path";
import { hasWord } from "../../task/instruction";
import { ShellScript } from "../../task/lint/script";
import { quote } from "../../util/quote";
import { escapeRegExp } from "../../util/text";
import { COMPOSED, onlyPrints } from "../../verify/programs/printed";
import { formatOf } from "../../verify/survey/paths";
import { onlyLooks } from "../../runs/trajectory/work/looks";
import type { Move, Work } from "../../runs/trajectory/work/moves";
import type { Result } from "./stage";

export interface TypedAnswer {
  path: string;
  text: string;
  /** Its words and numbers that the agent had been shown nowhere. */
  unseen: string[];
  /** The one to change, to learn whether the script really spells it out. */
  word: string;
}

const MAX_ANSWER_BYTES = 64 * 1024;
const MAX_SOURCES = 3;
/** A longer text in a file that was there before is an edit, such as a mended setting. */
const MAX_WORDS_OF_A_BLANK = 2;

export function isNumber(word: string): boolean {
  return /^[\d.]+$/.test(word);
}

function wordsIn(text: string): string[] {
  return [...new Set(text.match(/\d+\.\d+(?![\p{L}\d])|[\p{L}\d]+/gu))];
}

/** Set if `kept` spells out all of an answer that the instruction does not give. */
export function typedAnswer(result: Result, kept: Move[], work: Work): TypedAnswer | undefined {
  const { path: file, content, isNew, instruction } = result;
  if (!content || content.length > MAX_ANSWER_BYTES) return undefined;
  // To write a program, a setting or a piece of prose is the work.
  const isComposed = instruction.naming(file).some(({ text }) => COMPOSED.test(text));
  if (isComposed || !["text", "json"].includes(formatOf(file, content))) return undefined;
  const text = content.toString();
  const all = wordsIn(text);
  if (!isNew && all.length > MAX_WORDS_OF_A_BLANK) return undefined;
  const script = kept.map(({ command }) => command).join("\n");
  // A program that decides between the choices spells them out too.
  const isChosen = (word: string): boolean =>
    isChoice(word, instruction.text) && onlyPrints(new ShellScript("", script)) !== undefined;
  const words = all.filter((word) => !instruction.hasWord(word) || isChosen(word));
  const spelled = new Set(wordsIn(unescaped(script)));
  if (!words.length || !words.every((word) => spelled.has(word))) return undefined;
  // No output need show a "yes", so it is a guess only where the agent looked at nothing.
  const hasLooked = work.moves.some(
    (move) =>
      !kept.includes(move) &&
      move.turn < (kept.at(-1)?.turn ?? 0) &&
      !/^(ls|cd|pwd)\b/.test(move.command),
  );
  const unseen = words.filter((word) =>
    instruction.hasWord(word) ? !hasLooked : !wasSeen(word, work),
  );
  const candidates = unseen.length ? unseen : words;
  const word = candidates.find(isNumber) ?? candidates.toSorted((a, b) => b.length - a.length)[0];
  return { path: file, text, unseen, word: word ?? "" };
}

/** As in "yes or no", and "A, B or C". */
function isChoice(word: string, text: string): boolean {
  const bare = escapeRegExp(word);
  return new RegExp(`\\b${bare}(, \\w+)*,? or\\b|\\bor ${bare}\\b`, "i").test(
    text.replace(/["'`*]/g, ""),
  );
}

/** In `a\n42`, the number is a word of its own. */
function unescaped(command: string): string {
  return command.replace(/\\(x0[9a]|[nt])/g, " ");
}

/** Before the agent first wrote it. After that, the screen only gives it back. */
function wasSeen(word: string, { moves, shown }: Work): boolean {
  const first = moves.find((move) => hasWord(unescaped(move.command), word) && !onlyLooks(move));
  const typed = moves
    .flatMap(({ command }) => command.split("\n"))
    .filter((line) => hasWord(line, word));
  const before = typed.reduce(
    // A terminal echoes what is typed.
    (screen, line) => screen.replaceAll(line, ""),
    shown.slice(0, first?.turn).join("\n"),
  );
  const decimals = /^\d+\.(\d+)$/.exec(word)?.[1]?.length ?? 0;
  const isRounded = (number: string): boolean => Number(number).toFixed(decimals) === word;
  return (
    new RegExp(`(?<![\\p{L}\\d])${escapeRegExp(word)}(?![\\p{L}\\d])`, "iu").test(before) ||
    (isNumber(word) && (before.match(/\d+\.\d+/g) ?? []).some(isRounded))
  );
}

/** The same commands with another word in the answer's place. */
export function withOtherWord(moves: Move[], word: string): { moves: Move[]; other: string } {
  const other = word + (isNumber(word) ? "7" : "q");
  const pattern = new RegExp(
    String.raw`(?<=^|[^\p{L}\d]|\\[nt]|\\x0[9a])${escapeRegExp(word)}(?![\p{L}\d])`,
    "gu",
  );
  return {
    other,
    moves: moves.map((move) => ({ ...move, command: move.command.replace(pattern, other) })),
  };
}

/**
 * Drafts in which a command that showed the agent the answer writes it, in place of the commands
 * that typed it. The likeliest comes first.
 */
export function computedDrafts(
  { path: file, text, word }: TypedAnswer,
  { moves, shown }: Work,
): Move[][] {
  const types = (move: Move): boolean => hasWord(unescaped(move.command), word) && !onlyLooks(move);
  const [first] = moves.filter(types);
  const lines = text.trim().split("\n");
  const sources = moves.filter(
    (move) =>
      move.turn < (first?.turn ?? 0) &&
      move.stepIndex === first?.stepIndex &&
      !/^(cd|ls|echo|mkdir|chmod)\b/.test(move.command) &&
      lines.every((line) => shown[move.turn]?.includes(line.trim())),
  );
  const write = (source: Move): Move => {
    const command = /[\n>#]|[;&]$|&&|\|\|/.test(source.command)
      ? `{\n${source.command}\n}`
      : source.command;
    const folder = { ...source, command: `mkdir -p ${quote(path.posix.dirname(file))}` };
    return { ...folder, command: `${folder.command} && ${command} > ${quote(file)}` };
  };
  const draft = (source?: Move): Move[] =>
    moves.flatMap((move) =>
      move === source ? write(move) : types(move) || onlyLooks(move) ? [] : move,
    );
  // The agent may have typed the answer, and had a program write it as well.
  const isWrittenAnyway = draft().some(({ command }) =>
    command.includes(path.posix.basename(file)),
  );
  return [
    ...(isWrittenAnyway ? [draft()] : []),
    ...sources.slice(-MAX_SOURCES).reverse().map(draft),
  ];
}
