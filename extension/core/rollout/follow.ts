// From the task and the harness that a job names to what they are now.
import { existsSync } from "node:fs";
import path from "node:path";
import { type Harness, hashOfHarness } from "../harness/load";
import type { TaskRef } from "../runs/jobs/records";
import { TASK_FILE } from "../task/config";
import type { TaskTracker } from "../task/tracker";
import type { Workspace } from "../workspace/workspace";

/** Where the task is now, edited or not. */
export function folderOf(
  workspace: Workspace,
  tracker: TaskTracker,
  ref: TaskRef,
): string | undefined {
  if (!ref.path) return undefined;
  const place = workspace.resolve(ref.path);
  const here = tracker.at(place);
  // A proposal's draft and a task outside the workspace are not tracked.
  if (!here && existsSync(path.join(place, TASK_FILE))) return place;
  const found = tracker.find({ path: ref.path, hash: ref.hash || undefined });
  return found && (found === here ? place : found.folder);
}

/** Gives each reference its task's present path. No two planned tasks become one, as copies could. */
export function followerOf(
  workspace: Workspace,
  tracker: TaskTracker,
  planned: TaskRef[],
): (ref: TaskRef) => TaskRef {
  const taken = new Set(planned.map((ref) => tracker.trace(ref)?.folder));
  const followed = new Map<string, TaskRef>();
  const follow = (ref: TaskRef): TaskRef => {
    const folder = folderOf(workspace, tracker, ref);
    if (!folder || folder === workspace.resolve(ref.path)) return ref;
    if (!tracker.trace(ref) && taken.has(folder)) return ref;
    taken.add(folder);
    return { path: workspace.relative(folder), name: path.basename(folder), hash: ref.hash };
  };
  return (ref) => {
    const key = `${ref.hash} ${ref.path}`;
    const now = followed.get(key) ?? follow(ref);
    followed.set(key, now);
    return now;
  };
}

/** The first release hashed a Chain from every byte of its tasks. */
export function isCurrentHarness(
  harness: Harness,
  storedHash: string,
  tracker: TaskTracker,
): boolean {
  return (
    harness.hash === storedHash ||
    hashOfHarness(harness, (task) => tracker.firstFilesHash(task)) === storedHash
  );
}
