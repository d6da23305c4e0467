// Resuming a job sets aside the trials that it runs again, and gives their new attempts new folders.
import path from "node:path";
import { exists } from "../../files/files";
import { TRAJECTORY_FILE } from "../trajectory/write";
import { readJob } from "./jobs";
import { readTrial, RESULT_FILE } from "./trials";
import { REPLACED_FOLDER } from "./write-job";

export interface Rerun {
  /** The folder of the attempt that was set aside. */
  earlier: string;
  /** The new attempt's trajectory. Unset until it has one. */
  later?: string;
  /** Its job runs, and has not begun the new attempt. */
  isAwaited: boolean;
}

/** `target` is a trial's folder, or the trajectory in it. */
function trialFolderOf(target: string): string {
  return target.endsWith(path.normalize(`/${TRAJECTORY_FILE}`))
    ? path.dirname(path.dirname(target))
    : target;
}

/** A file that is written whenever the trial's job is resumed. */
export function resumeFileOf(target: string): string {
  return path.join(path.dirname(trialFolderOf(target)), RESULT_FILE);
}

/** Unset for a trial that is still in its place, and for any other file. */
export async function rerunOf(target: string): Promise<Rerun | undefined> {
  const folder = trialFolderOf(target);
  if (await exists(folder)) return undefined;
  const jobFolder = path.dirname(folder);
  const earlier = path.join(jobFolder, REPLACED_FOLDER, path.basename(folder));
  const old = await readTrial(earlier);
  if (!old) return undefined;
  const { trials, plan, status } = await readJob(jobFolder);
  // A task that was moved meanwhile has another path in the resumed plan.
  const isMoved = !plan?.tasks.some((task) => task.path === old.task.path);
  const successor = trials.find(
    ({ index, task }) =>
      index === old.index && (isMoved ? task.hash === old.task.hash : task.path === old.task.path),
  );
  const file = successor && path.join(successor.folder, TRAJECTORY_FILE);
  const later = file && (await exists(file)) ? file : undefined;
  return { earlier, later, isAwaited: !later && status === "running" };
}
