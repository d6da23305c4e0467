import path from "node:path";
import * as vscode from "vscode";
import type { LegGrade } from "../../core/environment/grade";
import { TerminalEnvironment } from "../../core/environment/terminal";
import { typedCommands } from "../../core/environment/typed-commands";
import { isPass } from "../../core/runs/statistics";
import { SOLVE_SCRIPT } from "../../core/task/oracle";
import { quote } from "../../core/task/shell";
import { loadTask } from "../../core/task/task";
import { oracleScript, writeTaskFiles } from "../../core/task/write";
import { describeFailure, EnvwrightError } from "../../core/workspace/errors";
import { exists, readText } from "../../core/workspace/files";
import { lastLines, printable } from "../../core/workspace/text";
import type { App } from "../app";
import { requireTrust } from "../projects/project";
import { loadSaved, pickTask } from "../tasks/pick";
import { readOnly, wholeRange } from "../ui/documents";
import { notify } from "../ui/notify";
import { type ContainerShell, openShell, shellOf } from "./container-shell";
import { dim, green, red, yellow } from "./text";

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

function activeShell(): ContainerShell {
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

function describeGrade({ output, flags, failure, rewards }: LegGrade): string {
  const reward = rewards?.reward ?? 0;
  return [
    printable(lastLines(output, 40)),
    ...flags.map(({ message }) => yellow(message)),
    failure ? red(describeFailure(failure)) : (isPass(reward) ? green : red)(`Reward ${reward}.`),
    dim("Press Enter for a prompt."),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Nothing replaces the oracle until the user saves the right side of the diff. */
export async function saveAsOracle(): Promise<void> {
  const { task, environment, afterOracle } = activeShell().scene;
  const script = oracleScript(await typedCommands(environment));
  const typed = script.slice(script.indexOf("\n") + 1);
  if (!typed.trim())
    throw new EnvwrightError(
      "no-commands",
      "No command has been typed yet.",
      "Solve the task here first.",
    );

  const part = (await loadTask(task.folder)).parts[environment.state().part];
  const name = `${part?.solutionFolder ?? (part?.name ? `steps/${part.name}/solution` : "solution")}/solve.sh`;
  const file = path.join(task.folder, name);
  if (!(await exists(file))) await writeTaskFiles(task.folder, { [name]: oracleScript([]) });
  // The shell began in the working folder, wherever the oracle had got to.
  const text = afterOracle
    ? `${(await readText(file)).trimEnd()}\n\ncd ${quote(environment.agent.cwd)}\n${typed}`
    : script;

  const document = await vscode.workspace.openTextDocument(file);
  const title = `${task.name}: the oracle ↔ what you typed (save to keep)`;
  await vscode.commands.executeCommand(
    "vscode.diff",
    readOnly(file, String(document.version)),
    document.uri,
    title,
  );
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, wholeRange(document), text);
  await vscode.workspace.applyEdit(edit);
}
