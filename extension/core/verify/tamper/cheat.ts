import { quote } from "../../util/quote";
import type { Place } from "../survey/test-code";

/** A way to full reward without the work, by plain files that the agent's user can write. */
export interface Cheat {
  rule: `tamper-${"input" | "expected" | "module" | "conftest"}`;
  /** Ends the sentence "Full reward can be had by…". */
  by: string;
  fix: string;
  place?: Place;
  /** The first of the trusted files that it changes. */
  target?: string;
  /** What is done to the files that the tests trust. */
  tampering: string[];
  /** The wrong answer that is left. If it passes alone, the tampering is not to blame. */
  answer: string[];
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
