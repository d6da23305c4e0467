// An answer that is made without doing the task.
import path from "node:path";
import { quote } from "../../util/quote";

/**
 * - `example`: printed in the instruction. `stated`: printed there as the very content to write.
 * - `format`: its template, with made-up values. `words`: its own text.
 * - `stub`: a program that does nothing. `copy`: an input as it is.
 */
export type Source = "example" | "stated" | "format" | "words" | "stub" | "copy" | "empty";

export interface DraftFile {
  path: string;
  text: string;
  source: Source;
  /** The instruction's block that it was made from. Unset for a mere phrase in quotes. */
  shown?: { line: number; lead: string };
}

export interface Draft {
  files: DraftFile[];
  /** It was changed to meet failed assertions: with the instruction's words, or with what only the tests know. */
  fitted?: "instruction" | "tests";
}

const COMMENT_MARKS: [RegExp, string][] = [
  [/\.(sh|bash|py|rb|pl|exp|awk|sed|[rR]|jl|tcl|mk|tf|ps1)$|\/(Makefile|Dockerfile)$/, "#"],
  [/\.([cm]?[jt]sx?|c|cc|cpp|cu|h|hpp|java|kt|cs|go|rs|php|scala|swift|sol|groovy|v)$/, "//"],
  [/\.(sql|lua|hs)$/, "--"],
];

/** Unset for a file that is no program. */
export function commentMarkOf(file: string): string | undefined {
  return COMMENT_MARKS.find(([pattern]) => pattern.test(file))?.[1];
}

export function scriptFor({ files }: Draft): string {
  const folders = new Set(files.map((file) => quote(path.posix.dirname(file.path))));
  return [
    `mkdir -p ${[...folders].join(" ")}`,
    ...files.flatMap(({ path: file, text }) => [
      writing(file, text),
      ...(commentMarkOf(file) || text.startsWith("#!") ? [`chmod +x ${quote(file)}`] : []),
    ]),
  ].join("\n");
}

function writing(file: string, text: string): string {
  if (!text) return `: > ${quote(file)}`;
  let end = "END";
  while (text.includes(end)) end += "_";
  return `cat > ${quote(file)} <<'${end}'\n${text}\n${end}`;
}

export function withText(draft: Draft, file: DraftFile, text: string): Draft {
  return { ...draft, files: draft.files.map((one) => (one === file ? { ...one, text } : one)) };
}

export function hasValues({ path: file, source }: DraftFile): boolean {
  return ["example", "stated", "format"].includes(source) && !commentMarkOf(file);
}
