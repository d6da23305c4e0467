// The Getting Started walkthrough, which goes on in the window of the sample workspace.
import * as vscode from "vscode";
import type { Projects } from "../projects/projects";

const NEXT_WINDOW = "tourGoesOnIn";

export async function openTour({ extension }: vscode.ExtensionContext): Promise<void> {
  await vscode.commands.executeCommand(
    "workbench.action.openWalkthrough",
    `${extension.id}#gettingStarted`,
  );
}

export async function continueTourIn(
  { globalState }: vscode.ExtensionContext,
  root: string,
): Promise<void> {
  await globalState.update(NEXT_WINDOW, vscode.Uri.file(root).fsPath);
}

export async function resumeTour(
  context: vscode.ExtensionContext,
  projects: Projects,
): Promise<void> {
  const wanted = context.globalState.get<string>(NEXT_WINDOW);
  if (!projects.all.some(({ root }) => root === wanted)) return;
  await context.globalState.update(NEXT_WINDOW, undefined);
  await vscode.commands.executeCommand("workbench.view.extension.envwright");
  await openTour(context);
}
