import path from "node:path";
import { escapeRegExp } from "../../util/text";
import { found, type LintFinding } from "./rules";
import { scriptsOf } from "./run-scripts";
import type { Subject } from "./source";

export async function checkRunBits(subject: Subject): Promise<LintFinding[]> {
  // Windows shows no run bits, though git may hold them.
  if (process.platform === "win32") return [];
  const lacking = new Set(
    subject.source.files
      .filter(({ kind, mode }) => kind === "file" && !(mode & 0o100))
      .map((entry) => entry.path),
  );
  return (await scriptsOf(subject))
    .filter(({ file, calledBy }) => calledBy && lacking.has(file) && !isNamesake(file, calledBy))
    .filter(({ callers }) => !/chmod|\binstall\s+-\w*m/.test(callers))
    .map(({ file }) =>
      found("missing-run-bit", {
        message: `${file} is run by its name but has no run bit: under Harbor that ends in "Permission denied".`,
        fix: `Run chmod +x ${file}, or start it with its interpreter.`,
        file,
        line: 1,
      }),
    );
}

/** The tests may keep a copy of a program of the agent's, and run the agent's. */
function isNamesake(file: string, caller: string): boolean {
  const own = `(/(tests|solution)|\\$\\S*)/(\\S*/)?${escapeRegExp(path.posix.basename(file))}`;
  return (
    /(^|\/)(tests|solution)\//.test(file) &&
    !new RegExp(`${own}|cd "?(/tests|/solution|\\$\\(dirname)`).test(caller)
  );
}
