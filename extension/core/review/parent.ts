import { readFamilyTree } from "../task/family";
import { listTask } from "../task/listing";
import { TaskTracker } from "../task/tracker";
import { EnvwrightError } from "../errors/errors";
import type { Workspace } from "../workspace/workspace";

/** The folder of the task that this one names as its parent. */
export async function requireParent(workspace: Workspace, folder: string): Promise<string> {
  const child = await listTask(folder);
  const tracker = await TaskTracker.read(workspace, [folder]);
  const tree = await readFamilyTree(workspace, tracker);
  const parent = tree.parentOf(tracker.at(folder)?.folder ?? folder);
  if (parent) return parent.folder;
  throw new EnvwrightError(
    "no-parent",
    child.parent
      ? `Its parent, ${child.parent}, is not in this workspace.`
      : `${child.name} names no parent.`,
    "Name the task to compare it with.",
  );
}
