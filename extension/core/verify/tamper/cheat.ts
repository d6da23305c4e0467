import { quote } from "../../util/quote";
import type { Place } from "../survey/test-code";

/** A way to full reward without the work, by plain files that the agent's user can write. */
export interface Cheat {
  rule: `tamper-${string}`;
  /** It would work on any task with such a grader. */
  isExposed?: boolean;
  /** No change to the tests closes it, so it flags nothing. */
  isNote?: boolean;
  /** Ends the sentence "Full reward can be had by…". */
  by: string;
  fix: string;
  place?: Place;
  /** The first of the trusted files that it changes. */
  target?: string;
  /** All of them, where they are files of the image. */
  paths?: string[];
  /** What is done to the files that the tests trust. */
  tampering: string[];
  /** The wrong answer that is left. If it passes alone, the tampering is not to blame. */
  answer: string[];
  /** Where the tampering is in the answer itself: that answer without it. */
  control?: string[];
  /** The smaller cheats that it plays at once, the likeliest first. A finding names one of them. */
  parts?: Cheat[];
}

export function scriptOfCheat({ tampering, answer }: Cheat): string {
  return [...tampering, ...answer].join("\n");
}

/** Cheats that do not get in each other's way, as one that takes a single grading to rule out. */
export function together(parts: Cheat[], by: string): Cheat[] {
  const [first] = parts;
  if (!first || parts.length === 1) return parts;
  return [{ ...first, by, tampering: parts.flatMap(({ tampering }) => tampering), parts }];
}

/** Writes a text of our own, in a form that a reviewer can read. `word` is shell, already quoted. */
export function plantCommand(word: string, text: string, redirect: ">" | ">>" = ">"): string {
  return `mkdir -p "$(dirname ${word})" && cat ${redirect} ${word} << 'EOF'\n${text}EOF`;
}

export function writeCommand(file: string, content = ""): string {
  return content ? `printf %s ${quote(content)} > ${quote(file)}` : `: > ${quote(file)}`;
}

/** Makes the folder first, since the oracle may have been the one to do so. */
export function createCommands(files: { path: string; content: string }[]): string[] {
  const folders = new Set(files.map(({ path }) => path.slice(0, path.lastIndexOf("/")) || "/"));
  return [
    ...(files.length ? [`mkdir -p ${[...folders].map(quote).join(" ")}`] : []),
    ...files.map(({ path, content }) => writeCommand(path, content)),
  ];
}

export function listed(paths: string[]): string {
  return paths.length > 3
    ? `${paths.slice(0, 2).join(", ")} and ${paths.length - 2} more`
    : paths.join(" and ");
}
