// Finds the workspace upward from a folder, as git finds a repository.
import { existsSync } from "node:fs";
import path from "node:path";
import { listReadableReviewFiles } from "./review-file";
import { SETTINGS_FILE } from "./settings";

export const STATE_FOLDER = ".envwright";

/** The folder, its parent, and so on to the top. */
export function upwardFrom(folder: string): string[] {
  const parent = path.dirname(folder);
  return parent === folder ? [folder] : [folder, ...upwardFrom(parent)];
}

export function isWorkspace(folder: string): boolean {
  return (
    [SETTINGS_FILE, STATE_FOLDER].some((name) => existsSync(path.join(folder, name))) ||
    listReadableReviewFiles(folder).length > 0
  );
}

/** The nearest workspace at or above `start`, else `start`. */
export function findRoot(start: string): string {
  const folders = upwardFrom(start);
  // Settings inside a task are the bundle's own, and yield to a workspace around it.
  const task = folders.findIndex((folder) => existsSync(path.join(folder, "task.toml")));
  const [around, inside] = [folders.slice(task + 1), folders.slice(0, task + 1)];
  return [...around, ...inside].find(isWorkspace) ?? start;
}
