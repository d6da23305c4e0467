// What every kind of source gives the importer.
import path from "node:path";
import { type Failure, isDiskFault, toFailure } from "../errors/errors";
import { TASK_FILE } from "../task/config";
import { TB1_FILE } from "../task/import/task-yaml";
import type { Operation } from "../util/operation";
import { compareText } from "../util/text";
import { isOverSourceLimit, requireWithin } from "./limits";

export interface Source {
  /** A commit, or the checksum of a file. A folder has none. */
  revision?: string;
  /** Each task's path in the source, with forward slashes. It is "" where the source is one task. */
  tasks: string[];
  /** Changes whenever the task does. It is given where it can be told without unpacking the task. */
  versionOf?: (task: string) => string | undefined;
  /** Gives these tasks, in any order, and unpacks no others. */
  unpack: (wanted: Set<string>) => AsyncIterable<Unpacked> | Iterable<Unpacked>;
  notes?: string[];
}

/** A `folder` in the scratch folder is the importer's to move. Any other is only read. */
export type Unpacked = { task: string; folder: string } | { task: string; failure: Failure };

export interface SourceContext {
  /** Only tasks at or below it count. It is "" for the whole source. */
  subfolder: string;
  /** An empty folder on the disk of the destination, which is removed afterwards. */
  scratch: string;
  operation: Operation;
}

export const TASK_MARKS = [TASK_FILE, TB1_FILE];

/** The folder that this file makes a task of, if it does. */
export function taskMarkedBy(file: string): string | undefined {
  return TASK_MARKS.includes(path.posix.basename(file)) ? parentOf(file) : undefined;
}

export function parentOf(file: string): string {
  return file.slice(0, Math.max(0, file.lastIndexOf("/")));
}

export function isAtOrBelow(folder: string, file: string): boolean {
  return !folder || file === folder || file.startsWith(`${folder}/`);
}

export function pathBelow(folder: string, file: string): string {
  return folder ? file.slice(folder.length + 1) : file;
}

/** The nearest of `tasks` that is `file` or holds it. */
export function taskHolding(
  tasks: { has: (task: string) => boolean },
  file: string,
): string | undefined {
  for (let folder = file; ; folder = parentOf(folder)) {
    if (tasks.has(folder)) return folder;
    if (!folder) return undefined;
  }
}

/** As in a workspace, neither hidden folders nor a task's own files are searched for tasks. */
export function tasksAmong(marked: Set<string>, subfolder: string): string[] {
  requireWithin("tasks", marked.size);
  const found = new Set([...marked].filter((folder) => isAtOrBelow(subfolder, folder)));
  return [...found]
    .filter(
      (folder) => !/(^|\/)(\.|(node_modules|__MACOSX)(\/|$))/.test(pathBelow(subfolder, folder)),
    )
    .filter((folder) => !folder || taskHolding(found, parentOf(folder)) === undefined)
    .sort(compareText);
}

/** A fault in one task stops no other. What would befall every later task too is thrown again. */
export function failureOfTask(error: unknown): Failure {
  const failure = toFailure(error);
  if (failure.code === "cancelled" || isDiskFault(error) || isOverSourceLimit(error)) throw error;
  return failure;
}
