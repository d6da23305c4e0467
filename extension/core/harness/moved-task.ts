// Finds a task that a harness names, after it was moved or renamed outside Envwright.
import path from "node:path";
import { exists, toPosix } from "../files/files";
import { TASK_FILE } from "../task/config";
import { TaskTracker } from "../task/tracker";
import { once } from "../util/operation";
import { Workspace } from "../workspace/workspace";

export interface MovedTask {
  folder: string;
  /** False where only its name suggests that it is the same task. Such a one is not followed. */
  isTraced: boolean;
}

/** Gives undefined for a task that is in its place, or of which there is no trace. */
export type MoveFinder = (folder: string) => Promise<MovedTask | undefined>;

/** Reads the tasks of the workspace around `start` once, and only if one is missing. */
export function moveFinder(start: string): MoveFinder {
  const read = once(async () => {
    // Loading a harness writes nothing, since the caller may be in Restricted Mode.
    const workspace = (await Workspace.find(start)).untrusted();
    return { workspace, tracker: await TaskTracker.read(workspace) };
  });
  return async (folder) => {
    if (await exists(path.join(folder, TASK_FILE))) return undefined;
    // Broken settings have their own error, which must not hide the harness's.
    const { workspace, tracker } = (await read().catch(() => undefined)) ?? {};
    if (!workspace || !tracker) return undefined;
    const traced = tracker.trace({ path: workspace.relative(folder) });
    if (traced) return { folder: traced.folder, isTraced: true };
    const name = path.basename(folder);
    const namesake = tracker.tasks.find((task) => path.basename(task.folder) === name);
    return namesake && { folder: namesake.folder, isTraced: false };
  };
}

/** How to mend the link in a harness that lies at `home`. */
export function relinkAdvice(home: string, { folder, isTraced }: MovedTask): string {
  const link = JSON.stringify(toPosix(path.relative(home, folder)));
  return isTraced
    ? `Change the path to ${link}.`
    : `A task of that name is at ${link}. If it is the same one, change the path to that.`;
}
