import { isUtf8 } from "node:buffer";
import path from "node:path";
import { hasUtf8Mark, lineAt, utf16Encoding } from "../../workspace/text";
import { TASK_FILE } from "../config";
import { found, type LintFinding } from "./rules";
import type { Subject, TaskSource } from "./source";

type Trait = "UTF-16" | "an encoding other than UTF-8" | "a byte-order mark" | "CRLF line ends";

/** What each trait does to a kind of file under Harbor. Traits that do no harm are left out. */
type Effects = Partial<Record<Trait, string>>;

const UNREADABLE = "Harbor cannot read it";
const PROSE: Effects = { "UTF-16": UNREADABLE, "an encoding other than UTF-8": UNREADABLE };
const CONFIG: Effects = { ...PROSE, "a byte-order mark": UNREADABLE };
const PROGRAM: Effects = { "UTF-16": "under Harbor it does not run" };
const SCRIPT: Effects = {
  ...PROGRAM,
  "a byte-order mark": "under Harbor its first line is taken for an unknown command",
  "CRLF line ends": "under Harbor the shell takes each carriage return for part of a word",
};

export async function checkEncodings({ source, parts }: Subject): Promise<LintFinding[]> {
  const folders = parts.flatMap((part) => [...part.testFolders, part.solutionFolder ?? []].flat());
  const programs = source
    .below(...folders)
    .filter((entry) => folders.includes(path.posix.dirname(entry.path)));
  const ending = (extension: string): string[] =>
    programs.map((entry) => entry.path).filter((file) => file.endsWith(extension));
  const setups = parts.flatMap((part) =>
    part.workdirFolder ? [`${part.workdirFolder}/setup.sh`] : [],
  );
  const kinds: [string[], Effects][] = [
    [[TASK_FILE], CONFIG],
    [parts.map((part) => part.instructionFile), PROSE],
    [["environment/Dockerfile", ...ending("/Dockerfile"), ...ending(".py")], PROGRAM],
    [[...ending(".sh"), ...setups], SCRIPT],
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
  const traits: [Trait, boolean][] = [
    ["UTF-16", !!utf16Encoding(bytes)],
    ["an encoding other than UTF-8", !isUtf8(bytes)],
    ["a byte-order mark", hasUtf8Mark(bytes)],
    ["CRLF line ends", raw.includes("\r\n")],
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
