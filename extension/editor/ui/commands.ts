import * as vscode from "vscode";
import { showError } from "./failures";

/** Registers a command whose failures are shown with their cause and next step. */
export function registerCommand(
  id: `envwright.${string}`,
  run: (...args: unknown[]) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: unknown[]) => {
    try {
      await run(...args);
    } catch (error) {
      await showError(error);
    }
  });
}

/** What a command's argument stands for. It is a URI, or a row of a view, which has one. */
export function uriOf(argument: unknown): vscode.Uri | undefined {
  if (argument instanceof vscode.Uri) return argument;
  const isRow = typeof argument === "object" && argument !== null && "uri" in argument;
  return isRow && argument.uri instanceof vscode.Uri ? argument.uri : undefined;
}

/** Menus pass the row that was clicked, and then the selection if that row is part of one. */
export function urisOf([clicked, selection]: unknown[]): vscode.Uri[] {
  const selected = Array.isArray(selection) ? selection.flatMap((row) => uriOf(row) ?? []) : [];
  return selected.length ? selected : [uriOf(clicked) ?? []].flat();
}
