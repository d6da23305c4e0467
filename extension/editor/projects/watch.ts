import * as vscode from "vscode";

/** Tells of each file in `folder` that matches `glob` and is created, changed or deleted. */
export function watchFiles(
  folder: string,
  glob: string,
  onChange: (file: string) => void,
): vscode.Disposable {
  const pattern = new vscode.RelativePattern(vscode.Uri.file(folder), glob);
  const watcher = vscode.workspace.createFileSystemWatcher(pattern);
  for (const event of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
    event(({ fsPath }) => onChange(fsPath));
  return watcher;
}
