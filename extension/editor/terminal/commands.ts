import * as vscode from "vscode";
import type { LegGrade } from "../../core/environment/grade";
import { TerminalEnvironment } from "../../core/environment/terminal";
import { isPass } from "../../core/runs/rates/statistics";
import {
  describeRemark,
  EnvwrightError,
  lastLines,
  printable,
  remarksOf,
} from "../../core/use-cases/common";
import { SOLVE_SCRIPT } from "../../core/task/oracle";
import type { App } from "../app";
import { requireTrust } from "../projects/project";
import { loadSaved, pickTask } from "../tasks/pick";
import { notify } from "../ui/notify";
import { type ContainerShell, openShell, shellOf } from "./container-shell";
import { dim, green, red, yellow } from "./text";
import { describeFailure } from "../ui/failures";

export function shellAtStart(app: App, ...args: unknown[]): Promise<void> {
  return shellIn(app, args, false);
}

export function shellAfterOracle(app: App, ...args: unknown[]): Promise<void> {
  return shellIn(app, args, true);
}

async function shellIn(app: App, args: unknown[], afterOracle: boolean): Promise<void> {
  requireTrust();
  const { project, task: listed } = await pickTask(app, args, "Open a Shell");
  const task = await loadSaved(listed.folder);
  const runtime = await project.runtime();
  await openShell(project, afterOracle ? "after the oracle" : "at the start", async (operation) => {
    const options = { withSolution: afterOracle };
    const environment = new TerminalEnvironment(runtime, task, options, operation);
    const close = (): Promise<void> => environment.close();
    try {
      await environment.reset();
      const result = afterOracle ? await environment.step({ command: SOLVE_SCRIPT }) : undefined;
      if (result?.exitCode)
        notify("warning", `The oracle ended with exit code ${result.exitCode}.`);
    } catch (error) {
      await close();
      throw error;
    }
    return { task, environment, afterOracle, canBeOracle: true, close };
  });
}

export function activeShell(): ContainerShell {
  const shell = shellOf(vscode.window.activeTerminal);
  if (shell) return shell;
  throw new EnvwrightError(
    "no-shell",
    "The active terminal is not in a task's container.",
    'Run "Envwright: Open a Shell at the Start" first.',
  );
}

export async function runTestsNow(): Promise<void> {
  const shell = activeShell();
  const { task, environment } = shell.scene;
  const edited = await loadSaved(task.folder);
  shell.say(dim("Running the tests…"));
  const grade = await environment.runTests(edited);
  shell.say(describeGrade(grade));
}

function describeGrade(grade: LegGrade): string {
  const { output, flags, failure, rewards } = grade;
  const reward = rewards?.reward ?? 0;
  return [
    printable(lastLines(output, 40)),
    ...flags.map(({ message }) => yellow(message)),
    ...remarksOf(grade).map((remark) => yellow(describeRemark(remark))),
    failure ? red(describeFailure(failure)) : (isPass(reward) ? green : red)(`Reward ${reward}.`),
    dim("Press Enter for a prompt."),
  ]
    .filter(Boolean)
    .join("\n");
}
