import * as vscode from "vscode";
import { inBackground, showError } from "./failures";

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
  const rows: unknown[] = Array.isArray(selection) && selection.length ? selection : [clicked];
  return rows.flatMap((row) => (isGroup(row) ? row.members : (uriOf(row) ?? [])));
}

/** A click on a row while its view refreshes arrives without the row. Guessing could hit another. */
export function hasLostRow(args: unknown[]): boolean {
  return args.length > 0 && !args[0];
}

/** A heading that stands for the rows below it. */
export function isGroup(argument: unknown): argument is { members: vscode.Uri[] } {
  const isRow = typeof argument === "object" && argument !== null && "members" in argument;
  return isRow && Array.isArray(argument.members);
}

/** A notification's button that runs a command on a file or folder. */
export function commandOffer(command: string, file: string, ...args: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(command, vscode.Uri.file(file), ...args);
}

/** The second argument if it is text, else the `detail` of the row that was clicked. */
export function detailOf([first, second]: unknown[]): string | undefined {
  if (typeof second === "string") return second;
  const isRow = typeof first === "object" && first !== null && "detail" in first;
  return isRow && typeof first.detail === "string" ? first.detail : undefined;
}

/** Sets a value for the `when` clauses in package.json. */
export function setContext(key: `envwright.${string}`, value: unknown): void {
  inBackground(vscode.commands.executeCommand("setContext", key, value));
}
