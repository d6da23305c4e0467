import path from "node:path";
import * as vscode from "vscode";
import { editorAction, withAction } from "../../../webview/shared/editor-actions";
import {
  describeFailure as describeNeutrally,
  exists,
  type Failure,
  formatCause,
  type RemedyAction,
  toFailure,
} from "../../core/use-cases/common";
import { logLine, showLog } from "./log";
import { notify, type Offers } from "./notify";

/** The next step for the failures that only the editor has, by their code. */
const NEXT_STEPS: Record<string, [title: string, command: string]> = {
  "untrusted-workspace": ["Manage Trust", "workbench.trust.manage"],
  "no-folder": ["Open Folder", "vscode.openFolder"],
};

const shown = new vscode.EventEmitter<Failure>();
export const onFailure = shown.event;

/** Place, cause and next step in one line, with the command that takes it. */
export function describeFailure(failure: Failure): string {
  return withAction(describeNeutrally(failure), failure.action);
}

/** The button for an action, if the editor has a command for it. */
export function offerOf(action?: RemedyAction): Offers {
  const { title, command } = editorAction(action) ?? {};
  // With an empty argument the command asks what to act on, and does not take what is in front.
  return title && command ? { [title]: () => vscode.commands.executeCommand(command, null) } : {};
}

/** Shows cause and next step. `base` is the folder that a relative file in the failure lies in. */
export async function showError(error: unknown, base?: string): Promise<void> {
  const failure = toFailure(error);
  if (failure.code === "cancelled" || error instanceof vscode.CancellationError) return;
  shown.fire(failure);
  logLine(describeFailure(failure));
  const stack = failure.code === "unexpected" && error instanceof Error ? error.stack : undefined;
  const detail = failure.detail ?? stack;
  if (detail) logLine(detail);

  const message = failure.message.replace(/(?<=\w)$/, ".");
  const offers = offerOf(failure.action);
  const [title, command] = NEXT_STEPS[failure.code] ?? [];
  if (title && command) offers[title] = () => vscode.commands.executeCommand(command);
  const file = await fileOf(failure, base);
  if (file) offers["Open File"] = () => openAt(file, failure.line);
  if (detail) offers["Show Log"] = showLog;
  const whose = failure.cause ? `Error ${formatCause(failure)}: ` : "";
  notify("error", whose + describeNeutrally({ ...failure, message }), offers);
}

export async function fileOf({ file }: Failure, base?: string): Promise<string | undefined> {
  const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
  for (const folder of base ? [base, ...folders] : folders) {
    const candidate = file && path.resolve(folder, file);
    if (candidate && (await exists(candidate).catch(() => false))) return candidate;
  }
  return undefined;
}

export function lineRange(line?: number): vscode.Range {
  const start = new vscode.Position(Math.max(0, (line ?? 1) - 1), 0);
  return new vscode.Range(start, start);
}

export async function openAt(file: string, line?: number): Promise<void> {
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), {
    selection: lineRange(line),
  });
}

/** For work that nobody waits for. */
export function inBackground(work: PromiseLike<unknown>): void {
  work.then(undefined, (error: unknown) => showError(error));
}
