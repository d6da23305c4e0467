// The Getting Started walkthrough, which goes on in the window of the sample workspace.
import * as vscode from "vscode";
import type { App } from "../app";

/** The key of the folder whose window goes on with it. */
export const NEXT_WINDOW = "tourGoesOnIn";

export async function getStarted({ context }: App): Promise<void> {
  await vscode.commands.executeCommand(
    "workbench.action.openWalkthrough",
    `${context.extension.id}#gettingStarted`,
  );
}

export async function resumeTour(app: App): Promise<void> {
  const { context, projects } = app;
  const wanted = context.globalState.get<string>(NEXT_WINDOW);
  if (!projects.all.some(({ root }) => root === wanted)) return;
  await context.globalState.update(NEXT_WINDOW, undefined);
  await vscode.commands.executeCommand("workbench.view.extension.envwright");
  await getStarted(app);
}
