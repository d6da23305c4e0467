// Read-only documents: reports, and the left side of a diff.
import { randomUUID } from "node:crypto";
import { readFile, stat } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import {
  decodeText,
  isBinary,
  isInside,
  printable,
  unlessMissing,
} from "../../core/use-cases/common";
import { openAt } from "./failures";
import { notify } from "./notify";

const SCHEME = "envwright";
/** package.json has its lines wrapped. */
const REPORT_LANGUAGE = "envwright-report";
const MOST_SHOWN_BYTES = 8 * 1024 ** 2;

const reports = new Map<string, string>();

/** A file's path lies in the URI's query, so that a diff survives a reload of the window. */
async function provideTextDocumentContent({ query, fragment }: vscode.Uri): Promise<string> {
  if (!query) return reports.get(fragment) ?? "This report was not kept. Run its command again.";
  const size = (await unlessMissing(stat(query)))?.size;
  if (size === undefined) return "";
  const bytes = size > MOST_SHOWN_BYTES ? undefined : await readFile(query);
  return !bytes || isBinary(bytes) ? `A binary or large file of ${size} bytes.` : decodeText(bytes);
}

export function registerDocuments(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent,
  });
}

/**
 * A file as it is on disk. The editor keeps a URI's text while it is open, so a file that may have
 * changed needs another `version`. A diff calls a file renamed unless both sides show one path.
 */
export function readOnly(
  file: string,
  version: string,
  shownAs = vscode.Uri.file(file),
): vscode.Uri {
  return shownAs.with({ scheme: SCHEME, query: file, fragment: version });
}

/** Shows plain text in a tab of that name. */
export async function showReport(name: string, text: string): Promise<void> {
  const fragment = randomUUID();
  reports.set(fragment, `${printable(text)}\n`);
  const document = await vscode.workspace.openTextDocument(
    vscode.Uri.from({ scheme: SCHEME, path: `/${name}`, fragment }),
  );
  await vscode.window.showTextDocument(
    await vscode.languages.setTextDocumentLanguage(document, REPORT_LANGUAGE),
  );
}

/** Saves unsaved edits, so that a command runs on what the user sees. */
export async function saveFilesIn(folders: string[]): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) =>
      isDirty && uri.scheme === "file" && folders.some((folder) => isInside(folder, uri.fsPath)),
  );
  await Promise.all(unsaved.map(async (document) => document.save()));
}

/** Fires at each edit of a file in the folder, saved or not. */
export function onTypingIn(folder: string): vscode.Event<void> {
  return (listener) =>
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (isInside(folder, document.uri.fsPath)) listener();
    });
}

/** By each file's absolute path. */
export function unsavedTexts(): Map<string, string> {
  const unsaved = vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file",
  );
  return new Map(unsaved.map((document) => [document.uri.fsPath, document.getText()]));
}

export function announceFile(file: string, contents: string): void {
  notify("info", `Wrote ${contents} to ${path.basename(file)}.`, { Open: () => openAt(file) });
}
