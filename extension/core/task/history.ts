// Where each task has been, and with what content, as far as Envwright has seen.
// It is kept in .envwright/, since nothing may be written into a task that is only reviewed.
import path from "node:path";
import * as z from "zod";
import { groupBy } from "../util/group";
import type { TaskHashes } from "./hash";

const stateSchema = z.object({ path: z.string(), hash: z.string() });

const entrySchema = stateSchema.extend({
  /** Oldest first. `until` is when the change was noticed. */
  earlier: z.array(stateSchema.extend({ until: z.string() })).optional(),
  /** The parent that it named when it was first seen, or "". It links its children to that one once it is gone. */
  firstParent: z.string().optional(),
  /** It was not there at the last look. It may come back, as with a change of git branch. */
  isGone: z.literal(true).optional(),
});

export const historySchema = z.object({
  version: z.literal(1),
  tasks: z.array(entrySchema),
  /** Version 1 of the other formats names a task by `filesHash`. This gives the `hash` for it. */
  contentHashes: z.record(z.string(), z.string()),
});

export type TaskState = z.infer<typeof stateSchema>;
export type HistoryEntry = z.infer<typeof entrySchema>;
export type History = z.infer<typeof historySchema>;
export type SeenTask = TaskState & TaskHashes;

export const NO_HISTORY: History = { version: 1, tasks: [], contentHashes: {} };

/** The history with what is there now. Its first entries stand for `seen`, in the same order. */
export function updateHistory(history: History, seen: SeenTask[], now: string): History {
  const matches = matchEntries(history.tasks, seen);
  const contentHashes = { ...history.contentHashes };
  const present = seen.map((task): HistoryEntry => {
    const old = matches.get(task);
    if (!old) contentHashes[task.filesHash] ??= task.hash;
    const earlier =
      old && (old.path !== task.path || old.hash !== task.hash)
        ? [...(old.earlier ?? []), { path: old.path, hash: old.hash, until: now }]
        : old?.earlier;
    return {
      path: task.path,
      hash: task.hash,
      ...(earlier && { earlier }),
      firstParent: old?.firstParent,
    };
  });
  const matched = new Set(matches.values());
  const gone = history.tasks
    .filter((entry) => !matched.has(entry))
    .map((entry): HistoryEntry => ({ ...entry, isGone: true }));
  return { version: 1, tasks: [...present, ...gone], contentHashes };
}

/** Pairs each task with the entry that it was, trying the surest signs first. */
function matchEntries(entries: HistoryEntry[], seen: SeenTask[]): Map<SeenTask, HistoryEntry> {
  const matches = new Map<SeenTask, HistoryEntry>();
  const open = new Set(entries);
  const pair = (keyOf: (state: TaskState) => string, from: HistoryEntry[]): void => {
    const waiting = groupBy(from.filter((entry) => open.has(entry)).reverse(), keyOf);
    for (const task of seen) {
      const entry = matches.has(task) ? undefined : waiting.get(keyOf(task))?.pop();
      if (!entry) continue;
      matches.set(task, entry);
      open.delete(entry);
    }
  };
  const present = entries.filter((entry) => !entry.isGone);
  const gone = entries.filter((entry) => entry.isGone);
  const unchanged = (state: TaskState): string => `${state.hash} ${state.path}`;
  pair(unchanged, present);

  // New content at a known path is an edit, even if a backup with the old content lies beside it.
  // Content that another task has just lost came by a move.
  const loose = new Set([...open].filter((entry) => !entry.isGone).map(({ hash }) => hash));
  const edited = new Set(seen.filter(({ hash }) => !loose.has(hash)).map((task) => task.path));
  const byPath = (state: TaskState): string => state.path;
  pair(
    byPath,
    present.filter((entry) => edited.has(entry.path)),
  );

  // Of identical tasks that moved together, each keeps the end of its path.
  const byEnd = (depth: number) => (state: TaskState) =>
    `${state.hash} ${depth ? state.path.split(path.posix.sep).slice(-depth).join("/") : ""}`;
  for (const depth of [3, 2, 1, 0]) pair(byEnd(depth), present);
  pair(byPath, present);
  for (const key of [unchanged, byEnd(1), byEnd(0)]) pair(key, gone);
  // A copy of a task that was already here is not the return of the one that once had its path.
  const known = new Set(present.map(({ hash }) => hash));
  const unknown = new Set(seen.filter(({ hash }) => !known.has(hash)).map(byPath));
  pair(
    byPath,
    gone.filter((entry) => unknown.has(entry.path)),
  );
  return matches;
}
