// The reference's work, as far as it is text that a script can write again.
import { isUtf8 } from "node:buffer";
import type { TextFile } from "../../task/lint/source";
import { isBinary } from "../../util/text";
import { kindOfChange } from "../survey/change";
import { type Format, formatOf } from "../survey/paths";
import type { StepSurvey } from "../survey/survey";
import type { Told } from "./told";

export interface WorkFile {
  path: string;
  text: string;
  /** Unset for a new file. */
  before?: string;
  format: Format;
}

export interface Work {
  files: WorkFile[];
  told: Told;
  /** Their code without comments, and their data. */
  tests: TextFile[];
  /** The code of the oracle. Empty where a rollout is the reference. */
  solution: string;
}

/** A script is one argument of a command, which Linux limits to 128 KiB, and quoting makes it longer. */
const MAX_BYTES = 24 * 1024;

/** The files that the instruction or the tests speak of, those of the instruction first. */
export function workFilesOf(
  { changes, observed, tests }: Pick<StepSurvey, "changes" | "observed" | "tests">,
  { instruction }: Told,
): { files: WorkFile[]; tooLarge: string[] } {
  const isNamed = (file: string): boolean => instruction.naming(file).length > 0;
  const found = { files: [] as WorkFile[], tooLarge: [] as string[] };
  let left = MAX_BYTES;
  const namedFirst = changes.toSorted((a, b) => Number(isNamed(b.path)) - Number(isNamed(a.path)));
  for (const change of namedFirst) {
    const { path, before, after } = change;
    const content = after?.kind === "file" ? after.content : undefined;
    if (!content || kindOfChange(change) === "permissions") continue;
    if (isBinary(content) || !isUtf8(content)) continue;
    if (!isNamed(path) && !observed.read.includes(path) && !tests.naming(path)) continue;
    if (content.length > left) {
      found.tooLarge.push(path);
      continue;
    }
    left -= content.length;
    const [text, format] = [content.toString(), formatOf(path, content)];
    found.files.push({ path, text, format, before: before && (before.content?.toString() ?? "") });
  }
  return found;
}
