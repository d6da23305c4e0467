// The Getting Started walkthrough, which goes on in the window of the sample workspace.
import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";
import type { App } from "../app";

/** The key of the folder whose window goes on with it. */
export const NEXT_WINDOW = "tourGoesOnIn";

/** The editor may wait five seconds for its experiments before it loads a tour. */
const LOAD_MS = 6000;
const PAUSE_MS = 50;

export async function getStarted({ context }: App): Promise<void> {
  const tour = `${context.extension.id}#gettingStarted`;
  await untilLoaded(tour);
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", tour);
}

/**
 * The editor begins to load tours when one is first asked for, and in a new profile it opens its own
 * in place of one that is not there yet. Unticking a hidden step fails until the tour is there.
 */
async function untilLoaded(tour: string): Promise<void> {
  const deadline = Date.now() + LOAD_MS;
  while (Date.now() < deadline) {
    const unticked = vscode.commands.executeCommand("welcome.markStepIncomplete", `${tour}#loaded`);
    const isLoaded = await unticked.then(
      () => true,
      () => false,
    );
    if (isLoaded) return;
    await sleep(PAUSE_MS);
  }
}

export async function resumeTour(app: App): Promise<void> {
  const { context, projects } = app;
  const wanted = context.globalState.get<string>(NEXT_WINDOW);
  if (!projects.all.some(({ root }) => root === wanted)) return;
  await context.globalState.update(NEXT_WINDOW, undefined);
  await vscode.commands.executeCommand("workbench.view.extension.envwright");
  await getStarted(app);
}
