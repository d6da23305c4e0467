// Tells which task a stored result is about, after renames, moves and edits.
import { realpathSync } from "node:fs";
import path from "node:path";
import { readJson, writeAtomic } from "../files/files";
import { groupBy } from "../util/group";
import { isWorkspace } from "../workspace/root";
import type { Workspace } from "../workspace/workspace";
import { TASK_FILE } from "./config";
import { findTasks } from "./discover";
import { hashesOfFault, type TaskHashes } from "./hash";
import { HashMemo } from "./hash-memo";
import {
  type History,
  type HistoryEntry,
  historySchema,
  NO_HISTORY,
  updateHistory,
} from "./history";
import { listTask } from "./listing";
import { readTaskText } from "./task";

/** How a result names its task. The path is relative to the workspace. */
export interface TaskReference {
  path: string;
  hash?: string;
}

export interface HashedTask extends TaskHashes {
  folder: string;
}

export interface TrackedTask extends HashedTask {
  /** Relative to the workspace. */
  path: string;
  /** Where it was and what it held before, oldest first. */
  earlier: NonNullable<HistoryEntry["earlier"]>;
  firstParent?: string;
}

/** The workspace's tasks at one moment. Reading it records what has changed since the last time. */
export class TaskTracker {
  /** One for each real folder, however many links lead to it. */
  readonly tasks: TrackedTask[];
  /** Those that were seen once, and are not there now. */
  readonly gone: HistoryEntry[];
  private readonly byPlace: Map<string, TrackedTask | undefined>;
  private readonly byHash: Map<string, TrackedTask[]>;
  private readonly byEarlierHash: Map<string, TrackedTask[]>;
  private readonly byEarlierPath: Map<string, TrackedTask[]>;
  private readonly goneStates: Set<string>;
  private readonly gonePaths: Set<string>;
  private readonly contentHashes: Map<string, string>;
  private firstFilesHashes?: Map<string, [string, string][]>;

  private constructor(
    private readonly workspace: Workspace,
    found: (HashedTask & { path: string; real: string })[],
    private readonly history: History,
  ) {
    this.tasks = found.map(({ real, ...task }, index) => ({
      ...task,
      earlier: history.tasks[index]?.earlier ?? [],
      firstParent: history.tasks[index]?.firstParent,
    }));
    this.gone = history.tasks.slice(found.length);
    this.byPlace = new Map(found.map(({ real }, index) => [real, this.tasks[index]]));
    for (const task of this.tasks) this.byPlace.set(task.folder, task);
    this.byHash = groupBy(this.tasks, ({ hash }) => hash);
    this.byEarlierHash = this.indexEarlier("hash");
    this.byEarlierPath = this.indexEarlier("path");
    this.gonePaths = new Set(this.gone.map((entry) => entry.path));
    this.goneStates = new Set(
      this.gone
        .flatMap((entry) => [entry, ...(entry.earlier ?? [])])
        .map((state) => `${state.hash} ${state.path}`),
    );
    this.contentHashes = new Map([
      ...this.tasks.map(({ filesHash, hash }) => [filesHash, hash] as const),
      ...Object.entries(history.contentHashes),
    ]);
  }

  /** `alsoFolders` are tasks that a search may not find, such as those outside the workspace. */
  static async read(workspace: Workspace, alsoFolders: string[] = []): Promise<TaskTracker> {
    const folders = new Set([...(await findTasks(workspace.root)), ...alsoFolders]);
    return TaskTracker.of(workspace, await hashTasks(workspace.root, [...folders]));
  }

  /** For a caller that already has the hashes of all the workspace's tasks. */
  static async of(workspace: Workspace, tasks: HashedTask[]): Promise<TaskTracker> {
    // A proposal's draft is no copy of the task that it may become.
    const drafts = workspace.stateFolder("proposals") + path.sep;
    const placed = tasks
      .filter(({ folder }) => !folder.startsWith(drafts))
      .map((task) => ({
        ...task,
        path: workspace.relative(task.folder),
        real: realPath(task.folder),
      }));
    const root = realPath(workspace.root);
    const found = [...groupBy(placed, ({ real }) => real).values()].map(
      (same) => same.find((task) => task.real === path.join(root, task.path)) ?? same[0],
    );
    const before = await readHistory(workspace);
    const history = updateHistory(before, found, new Date().toISOString());
    for (const [index, { folder }] of found.entries()) {
      const entry = history.tasks[index];
      if (entry) entry.firstParent ??= await parentNamedIn(folder);
    }
    const tracker = new TaskTracker(workspace, found, history);
    const hasChanged = JSON.stringify(history) !== JSON.stringify(before);
    // Reading must work in a folder that cannot be written to, and makes no folder a workspace.
    if (hasChanged && workspace.isTrusted && isWorkspace(workspace.root)) {
      await tracker.save().catch(() => undefined);
    }
    return tracker;
  }

  /** Call when storing the first thing about these tasks, so that a later move can be followed. */
  async save(): Promise<void> {
    await this.workspace.ignoreStateInGit();
    await writeAtomic(this.workspace.historyFile, JSON.stringify(this.history));
  }

  /** The task in this folder, by whatever link it is reached. */
  at(folder: string): TrackedTask | undefined {
    if (!this.byPlace.has(folder)) this.byPlace.set(folder, this.byPlace.get(realPath(folder)));
    return this.byPlace.get(folder);
  }

  /** The task that a reference means now: the one that it can be traced to, else one with that content. */
  find(reference: TaskReference): TrackedTask | undefined {
    const traced = this.trace(reference);
    if (traced) return traced;
    const name = path.posix.basename(reference.path);
    if (reference.hash === undefined) return this.onlyTaskNamed(name, reference.path);
    const hash = this.contentHash(reference.hash);
    const same = this.byHash.get(hash) ?? this.byEarlierHash.get(hash) ?? [];
    return same.find((task) => path.basename(task.folder) === name) ?? same[0];
  }

  /** As `find`, but never a task that only has the same content, and may be a copy. */
  trace(reference: TaskReference): TrackedTask | undefined {
    const here = this.at(this.workspace.resolve(reference.path));
    const left = this.byEarlierPath.get(reference.path) ?? [];
    if (reference.hash === undefined) return here ?? left.at(-1);
    const hash = this.contentHash(reference.hash);
    if (here?.hash === hash) return here;
    const had = (task: TrackedTask): boolean => task.earlier.some((state) => state.hash === hash);
    const known = left.find((task) => task.hash === hash || had(task));
    if (known) return known;
    const isAnother =
      here?.earlier.some((state) => state.path !== here.path) ||
      (here && this.gonePaths.has(here.path));
    if (isAnother && this.goneStates.has(`${hash} ${reference.path}`)) return undefined;
    return here ?? (this.byHash.has(hash) ? undefined : left.at(-1));
  }

  /** The tasks that have this content now. */
  withContent(storedHash: string): TrackedTask[] {
    return this.byHash.get(this.contentHash(storedHash)) ?? [];
  }

  /** Whether a stored hash stands for the task as it is now. */
  isCurrent(task: Pick<TaskHashes, "hash">, storedHash: string): boolean {
    return this.contentHash(storedHash) === task.hash;
  }

  /** The `hash` that a stored one stands for, which in version 1 of a format is a `filesHash`. */
  contentHash(storedHash: string): string {
    return this.contentHashes.get(storedHash) ?? storedHash;
  }

  /** The `filesHash` that this content had when it was first seen. */
  firstFilesHash(task: TaskHashes): string {
    this.firstFilesHashes ??= groupBy(
      Object.entries(this.history.contentHashes),
      ([, hash]) => hash,
    );
    return this.firstFilesHashes.get(task.hash)?.[0]?.[0] ?? task.filesHash;
  }

  /** For a path that was stored before the history began, and whose batch has moved since. */
  private onlyTaskNamed(name: string, place: string): TrackedTask | undefined {
    const isKnown = this.history.tasks.some((entry) => entry.path === place);
    const named = isKnown ? [] : this.tasks.filter((task) => path.basename(task.folder) === name);
    return named.length === 1 ? named[0] : undefined;
  }

  private indexEarlier(key: "path" | "hash"): Map<string, TrackedTask[]> {
    const index = new Map<string, TrackedTask[]>();
    for (const task of this.tasks) {
      for (const value of new Set(task.earlier.map((state) => state[key]))) {
        index.set(value, [...(index.get(value) ?? []), task]);
      }
    }
    return index;
  }
}

/** `known` lets a caller that watches the files save looking at the tasks that are unchanged. */
export async function hashTasks(
  root: string,
  folders: string[],
  known = new Map<string, Promise<HashedTask>>(),
): Promise<HashedTask[]> {
  const memo = await HashMemo.open(root);
  const tasks: HashedTask[] = [];
  for (const folder of folders) {
    const reading =
      known.get(folder) ??
      memo
        .hashOf(folder)
        .catch(hashesOfFault)
        .then((hashes) => ({ ...hashes, folder }));
    known.set(folder, reading);
    tasks.push(await reading);
  }
  await memo.save();
  return tasks;
}

/** A damaged history counts as none: tasks are then known by their paths and content alone. */
export function readHistory(workspace: Workspace): Promise<History> {
  return readJson(workspace.historyFile, historySchema).catch(() => NO_HISTORY);
}

/** Most tasks have none, and are not parsed. */
async function parentNamedIn(folder: string): Promise<string> {
  const text = await readTaskText({ folder }, TASK_FILE).catch(() => "");
  return (text.includes("parent") && (await listTask(folder)).parent) || "";
}

function realPath(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder;
  }
}
