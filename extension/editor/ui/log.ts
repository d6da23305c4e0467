import * as vscode from "vscode";
import { withAction } from "../../../webview/shared/editor-actions";
import { printable, type ProgressEvent } from "../../core/use-cases/common";

let channel: vscode.OutputChannel | undefined;
let lastTask: string | undefined;
let atLineStart = true;

function open(): vscode.OutputChannel {
  return (channel ??= vscode.window.createOutputChannel("Envwright"));
}

/** Adds live output. A heading marks each change of task, since tasks run side by side. */
function logOutput(text: string, task?: string): void {
  if (task && task !== lastTask) logLine(`── ${task}`);
  lastTask = task;
  const plain = printable(text);
  open().append(plain);
  if (plain) atLineStart = plain.endsWith("\n");
}

export function logLine(text: string): void {
  open().appendLine(`${atLineStart ? "" : "\n"}${printable(text)}`);
  atLineStart = true;
  lastTask = undefined;
}

export function logEvent(event: ProgressEvent): void {
  if (event.type === "log") logOutput(event.text, event.task);
  if (event.type === "note") logLine(`Note: ${withAction(event.message, event.action)}`);
}

export function showLog(): void {
  open().show(true);
}

export function closeLog(): void {
  channel?.dispose();
  channel = undefined;
}
