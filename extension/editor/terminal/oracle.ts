// Turning what was typed in a shell into the task's oracle.
import path from "node:path";
import * as vscode from "vscode";
import { typedCommands } from "../../core/environment/typed-commands";
import { quote } from "../../core/use-cases/common";
import { loadTask } from "../../core/task/task";
import { oracleScript, writeTaskFiles } from "../../core/task/write";
import { EnvwrightError } from "../../core/use-cases/common";
import { readText, writeAtomic } from "../../core/files/files";
import { hashText } from "../../core/files/tree";
import type { App } from "../app";
import { uriOf } from "../ui/commands";
import { readOnly, saveFilesIn } from "../ui/documents";
import { flash, notify } from "../ui/notify";
import { activeShell } from "./commands";

/** The manifest knows this name, and gives its diff a button. */
const DRAFT_FILE = "typed-oracle.sh";

/** Where each draft would go. */
const targets = new Map<string, { folder: string; name: string }>();

/** The draft lies outside the task, since with auto save an edit to the oracle would replace it. */
export async function saveAsOracle({ context }: App): Promise<void> {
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
  // The shell began in the working folder, wherever the oracle had got to.
  const text = afterOracle
    ? `${(await readText(file)).trimEnd()}\n\ncd ${quote(environment.agent.cwd)}\n${typed}`
    : script;

  const draft = vscode.Uri.file(
    path.join(context.globalStorageUri.fsPath, hashText(file), DRAFT_FILE),
  );
  await writeAtomic(draft.fsPath, text);
  targets.set(draft.fsPath, { folder: task.folder, name });
  const title = `${task.name}: the oracle ↔ what you typed`;
  await vscode.commands.executeCommand(
    "vscode.diff",
    readOnly(file, String(Date.now())),
    draft,
    title,
  );
  notify(
    "info",
    "Edit the right side as you like. The oracle stays as it is until you keep this.",
    {
      "Keep as the Oracle": () => vscode.commands.executeCommand("envwright.keepOracle", draft),
    },
  );
}

export async function keepOracle({ projects }: App, given?: unknown): Promise<void> {
  const draft = uriOf(given)?.fsPath ?? "";
  const target = targets.get(draft);
  if (!target) {
    const message = "This draft is from before the window was reloaded.";
    throw new EnvwrightError("no-draft", message, "Copy it into solve.sh yourself.");
  }
  const file = path.join(target.folder, target.name);
  await saveFilesIn([draft, file]);
  await writeTaskFiles(target.folder, { [target.name]: await readText(draft) });
  projects.find(vscode.Uri.file(file))?.changed(file);
  flash(`Wrote ${vscode.workspace.asRelativePath(file)}`);
}
