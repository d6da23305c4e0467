import path from "node:path";
import * as vscode from "vscode";
import { printable } from "../../core/use-cases/common";
import { compareFolders, hashFolder } from "../../core/use-cases/proposals";
import { readOnly } from "../ui/documents";

/** A reviewer reads what is asked, then how it is solved and graded. Records and editor support come last. */
const READING_ORDER = [
  /instruction\.md$/,
  /^solution\//,
  /^tests\//,
  /^(?!(tsconfig|evolution)\.json$|.*\.d\.ts$)/,
  /^/,
];

function rank(file: string): number {
  return READING_ORDER.findIndex((pattern) => pattern.test(file));
}

/**
 * Opens the editor's own diff of two folders, whose right side can be edited unless it `isFinal`.
 * `always` names files to show though they are the same, and `first` one to put on top. False if
 * there is nothing to show.
 */
export async function showFolderDiff(
  title: string,
  folders: { before: string; after: string },
  { always = [], first, isFinal }: { always?: string[]; first?: string; isFinal?: boolean } = {},
): Promise<boolean> {
  const changes = await compareFolders(folders.before, folders.after);
  const version = await hashFolder(folders.before);
  const finalVersion = isFinal ? await hashFolder(folders.after) : undefined;
  const kinds = new Map([
    ...always.map((file) => [file, "modified"] as const),
    ...changes.map(({ path: file, kind }) => [file, kind] as const),
  ]);
  const sides = [...kinds]
    // An edit of a few lines comes before the long helper that it calls.
    .sort(([, a], [, b]) => Number(a === "added") - Number(b === "added"))
    .sort(([a], [b]) => Number(b === first) - Number(a === first) || rank(a) - rank(b))
    .map(([file, kind]) => {
      const place = path.join(folders.after, file);
      const after = finalVersion ? readOnly(place, finalVersion) : vscode.Uri.file(place);
      const before = readOnly(path.join(folders.before, file), version, after);
      return [after, kind === "added" ? undefined : before, kind === "removed" ? undefined : after];
    });
  if (sides.length) await vscode.commands.executeCommand("vscode.changes", printable(title), sides);
  return sides.length > 0;
}
