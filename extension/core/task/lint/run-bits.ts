import path from "node:path";
import { escapeRegExp } from "../../util/text";
import { found, type LintFinding } from "./rules";
import { scriptsOf } from "./run-scripts";
import type { LintInput } from "./source";

export async function checkRunBits(input: LintInput): Promise<LintFinding[]> {
  // Windows shows no run bits, though git may hold them.
  if (process.platform === "win32") return [];
  const lacking = new Set(
    input.source.files
      .filter(({ kind, mode }) => kind === "file" && !(mode & 0o100))
      .map((entry) => entry.path),
  );
  return (await scriptsOf(input))
    .filter(
      ({ file, calledBy }) => calledBy && lacking.has(file) && !onlySharesName(file, calledBy),
    )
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

/** The tests may hold a file with the name of the agent's program, while it is the agent's that runs. */
function onlySharesName(file: string, caller: string): boolean {
  const own = `(/(tests|solution)|\\$\\S*)/(\\S*/)?${escapeRegExp(path.posix.basename(file))}`;
  return (
    /(^|\/)(tests|solution)\//.test(file) &&
    !new RegExp(`${own}|cd "?(/tests|/solution|\\$\\(dirname)`).test(caller)
  );
}
