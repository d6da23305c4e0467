import type * as vscode from "vscode";
import { Projects } from "./projects/projects";
import { registerCommand } from "./ui/commands";
import { closeLog, showLog } from "./ui/log";
import { cancelAll } from "./ui/progress";

export function activate(context: vscode.ExtensionContext): void {
  const projects = new Projects(context.workspaceState);
  context.subscriptions.push(projects, registerCommand("envwright.showLog", showLog));
}

export async function deactivate(): Promise<void> {
  await cancelAll();
  closeLog();
}
