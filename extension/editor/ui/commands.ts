import * as vscode from "vscode";
import { keepingDrafts } from "./drafts";
import { inBackground, showError } from "./failures";

/** Registers a command whose failures are shown with their cause and next step. */
export function registerCommand(
  id: `envwright.${string}`,
  run: (...args: unknown[]) => unknown,
): vscode.Disposable {
  return vscode.commands.registerCommand(id, async (...args: unknown[]) => {
    try {
      await keepingDrafts(() => run(...args));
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

/** Runs one of the extension's commands on a file or folder. */
export async function execute(name: string, file: string, ...rest: unknown[]): Promise<void> {
  await vscode.commands.executeCommand(`envwright.${name}`, vscode.Uri.file(file), ...rest);
}

/** Runs a command as a menu does on a selection of these files or folders, if there are any. */
export async function executeOnAll(
  name: string,
  files: string[],
  ...rest: unknown[]
): Promise<void> {
  const uris = files.map((file) => vscode.Uri.file(file));
  if (files[0]) await execute(name, files[0], uris, ...rest);
}

/** The second argument if it is text, else the `detail` of the row that was clicked. */
export function detailOf([first, second]: unknown[]): string | undefined {
  if (typeof second === "string") return second;
  const isRow = typeof first === "object" && first !== null && "detail" in first;
  return isRow && typeof first.detail === "string" ? first.detail : undefined;
}

const contexts = new Map<string, unknown>();

/** Sets a value for the `when` clauses in package.json. */
export function setContext(key: `envwright.${string}`, value: unknown): void {
  if (contexts.get(key) === value) return;
  contexts.set(key, value);
  inBackground(vscode.commands.executeCommand("setContext", key, value));
}
