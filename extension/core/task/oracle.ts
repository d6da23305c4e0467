import { EnvwrightError } from "../errors/errors";
import type { TaskStep } from "./steps";
import { isShellScript, type ScriptCommand, splitScript } from "./shell";
import { readTaskText, type Task } from "./task";

export const SOLVE_SCRIPT = "/solution/solve.sh";

export function requireSolutionFolder(taskStep: TaskStep): string {
  if (taskStep.solutionFolder) return taskStep.solutionFolder;
  throw new EnvwrightError(
    "no-oracle",
    "The task has no solution/solve.sh.",
    "Write one, or use a policy that needs no oracle.",
  );
}

/** The oracle as commands to type one by one, without those that could end the shell. */
export async function oracleCommands(task: Task, taskStep: TaskStep): Promise<ScriptCommand[]> {
  const source = await readTaskText(task, `${requireSolutionFolder(taskStep)}/solve.sh`);
  const knowsItsOwnPath = /BASH_SOURCE|dirname\s+(--\s+)?"?\$\{?0/.test(source);
  if (!isShellScript(source) || knowsItsOwnPath) return [{ text: SOLVE_SCRIPT, role: "work" }];
  return splitScript(source).filter((command) => command.role !== "control");
}
