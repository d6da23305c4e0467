import path from "node:path";
import { parse } from "unbash";
import { EnvwrightError } from "../errors/errors";
import { shorten } from "../util/text";
import type { TaskStep } from "./steps";
import { isShellScript, needsTerminal, splitScript } from "./shell";
import { quote } from "../util/quote";
import { readTaskText, type Task } from "./task";
import { oracleScript } from "./write";

/** A new solve.sh, to show as a diff. Nothing is written. */
export interface OracleDraft {
  /** Its path in the task. */
  file: string;
  /** Empty where there is no oracle yet. */
  before: string;
  after: string;
  /** Commands that a script cannot repeat, such as an editor. `after` has a comment for each. */
  leftOut: string[];
}

/**
 * Turns what a person typed in the task's container into its oracle. Where the oracle had run
 * first, `continuesIn` is the folder in which their shell began, and the commands are added to it.
 */
export async function draftOracle(
  task: Task,
  taskStep: TaskStep,
  typed: string[],
  options: { continuesIn?: string } = {},
): Promise<OracleDraft> {
  // A step gets an oracle of its own, since the task's may serve other steps too.
  const file = path.posix.join(path.posix.dirname(taskStep.instructionFile), "solution/solve.sh");
  const oracle = taskStep.solutionFolder
    ? await readTaskText(task, `${taskStep.solutionFolder}/solve.sh`)
    : "";
  const before = `${taskStep.solutionFolder ?? ""}/solve.sh` === file ? oracle : "";

  // A line that the shell could not parse did nothing, and would end a script.
  const commands = typed.filter((command) => !parse(command).errors?.length);
  const leftOut = commands.filter(needsTerminal);
  const script = oracleScript(
    commands.map((one) => (leftOut.includes(one) ? reminderOf(one) : one)),
  );
  const body = script.slice(script.indexOf("\n") + 1);
  if (!body) {
    throw new EnvwrightError(
      "no-commands",
      "No command has been typed yet.",
      "Solve the task in the terminal first.",
    );
  }
  const opening =
    options.continuesIn === undefined
      ? oracleScript(oracle.match(/^#.*canary GUID.*/gim) ?? [])
      : continued(oracle, options.continuesIn, file);
  return { file, before, after: opening + body, leftOut };
}

function reminderOf(command: string): string {
  return `# Left out, since it needs a terminal: ${shorten(command.replace(/\s+/g, " "), 200)}`;
}

/** The oracle, ending in the state in which the person's shell began. */
function continued(oracle: string, folder: string, file: string): string {
  if (!isShellScript(oracle)) {
    throw new EnvwrightError(
      "not-a-shell-script",
      "The oracle is not a shell script, so commands cannot be added to it.",
      "Open a shell at the start, and save that work as a new oracle.",
      { file },
    );
  }
  const commands = splitScript(oracle);
  const exit = commands.slice(-1).find(({ text }) => /^exit\b/.test(text));
  const kept = exit ? oracle.slice(0, oracle.lastIndexOf(exit.text)) : oracle;
  const isStrict =
    /^#!.* -\w*[eu]/.test(oracle) || commands.some(({ text }) => /^set\s+-/.test(text));
  return `${kept.trimEnd()}\n\n${isStrict ? "set +eu\n" : ""}cd ${quote(folder)}\n`;
}
