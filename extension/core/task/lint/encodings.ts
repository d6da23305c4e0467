import { isUtf8 } from "node:buffer";
import { hasUtf8Mark, lineAt, utf16Encoding } from "../../util/text";
import { TASK_FILE } from "../config";
import { hasCrlfLines } from "../scripts";
import { buildsOf } from "./builds";
import { found, type LintFinding } from "./rules";
import { scriptsOf } from "./run-scripts";
import type { LintInput, TaskSource } from "./source";

type EncodingFault =
  "UTF-16" | "an encoding other than UTF-8" | "a byte-order mark" | "CRLF line ends";

/** What each fault does to a kind of file under Harbor. Those that do no harm are left out. */
type Effects = Partial<Record<EncodingFault, string>>;

const ENTRY_SCRIPT = /(tests\/test|solution\/solve|workdir\/setup)\.sh$/;
const UNREADABLE = "Harbor cannot read it";
const PROSE: Effects = { "UTF-16": UNREADABLE, "an encoding other than UTF-8": UNREADABLE };
const CONFIG: Effects = { ...PROSE, "a byte-order mark": UNREADABLE };
const PROGRAM: Effects = { "UTF-16": "under Harbor it does not run" };
const SCRIPT: Effects = {
  ...PROGRAM,
  "a byte-order mark": "under Harbor its first line is taken for an unknown command",
  "CRLF line ends": "under Harbor the shell takes each carriage return for part of a word",
};

export async function checkEncodings(input: LintInput): Promise<LintFinding[]> {
  const { source, steps } = input;
  const scripts = await scriptsOf(input);
  const filesOf = (chosen: { file: string }[]): string[] => chosen.map(({ file }) => file);
  // Only shells fail on a byte order mark or CRLF, and a caller may convert a script first.
  const strict = scripts.filter(
    ({ file, calledBy, callers }) =>
      ENTRY_SCRIPT.test(file) ||
      ((file.endsWith("sh") || calledBy) && !/dos2unix|(sed|tr) .*\\r/.test(callers)),
  );
  const dockerfiles = (await buildsOf(input)).filter(({ inline }) => !inline);
  const kinds: [string[], Effects][] = [
    [[TASK_FILE], CONFIG],
    [steps.map((taskStep) => taskStep.instructionFile), PROSE],
    [filesOf([...dockerfiles, ...scripts]), PROGRAM],
    [filesOf(strict), SCRIPT],
  ];
  const checks = kinds.flatMap(([files, effects]) =>
    files.map((file) => check(source, file, effects)),
  );
  return (await Promise.all(checks)).flat();
}

async function check(source: TaskSource, file: string, effects: Effects): Promise<LintFinding[]> {
  const bytes = await source.bytes(file);
  const text = await source.text(file);
  if (!bytes || text === undefined) return [];
  const raw = source.unsaved.get(file) ?? bytes.toString("latin1");
  const traits: [EncodingFault, boolean][] = [
    ["UTF-16", !!utf16Encoding(bytes)],
    ["an encoding other than UTF-8", !isUtf8(bytes)],
    ["a byte-order mark", hasUtf8Mark(bytes)],
    ["CRLF line ends", hasCrlfLines(raw)],
  ];
  const trait = traits.find(([name, applies]) => applies && effects[name])?.[0];
  if (!trait) return [];
  return [
    found("file-encoding", {
      message: `${file} is saved with ${trait}: ${effects[trait] ?? ""}.`,
      fix: "Save it as UTF-8 without a mark, with LF line ends.",
      file,
      line: trait === "CRLF line ends" ? lineAt(raw, raw.indexOf("\r\n")) : 1,
      quickFix: {
        title: "Save as UTF-8 with LF line ends",
        // Any other encoding is only a guess.
        safe: isUtf8(bytes) || trait === "UTF-16",
        files: { [file]: text },
      },
    }),
  ];
}
