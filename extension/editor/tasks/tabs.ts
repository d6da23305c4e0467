// Open tabs follow a task that is renamed, and go with one that is deleted.
import path from "node:path";
import * as vscode from "vscode";
import { isInside } from "../../core/use-cases/common";
import { viewTypeOf } from "../pages/names";

function fileIn(folder: string, { input }: vscode.Tab): string | undefined {
  const file = input instanceof vscode.TabInputText ? input.uri.fsPath : undefined;
  return file && isInside(folder, file) ? path.relative(folder, file) : undefined;
}

function isPageOf(folder: string, { input, label }: vscode.Tab): boolean {
  return (
    input instanceof vscode.TabInputWebview &&
    input.viewType.endsWith(viewTypeOf("task")) &&
    label === path.basename(folder)
  );
}

/** Those with unsaved edits stay, as their text is nowhere else. */
function tabsOf(folder: string): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter((tab) => !tab.isDirty && (fileIn(folder, tab) ?? isPageOf(folder, tab)));
}

export async function closeTabs(folder: string): Promise<void> {
  await vscode.window.tabGroups.close(tabsOf(folder), true);
}

export async function moveTabs(from: string, to: string): Promise<void> {
  // What was in front opens last.
  const tabs = tabsOf(from).sort((a, b) => Number(a.isActive) - Number(b.isActive));
  for (const tab of tabs) {
    const file = fileIn(from, tab);
    await vscode.commands.executeCommand(
      file ? "vscode.open" : "envwright.openTask",
      vscode.Uri.file(path.join(to, file ?? "")),
      { viewColumn: tab.group.viewColumn, preview: false, preserveFocus: true },
    );
  }
  // The page is not closed, as it turns to the new folder.
  const files = tabsOf(from).filter((tab) => fileIn(from, tab));
  await vscode.window.tabGroups.close(files, true);
}
