import { childrenOf, listTask, listTasks } from "../task/listing";
import { EnvwrightError } from "../workspace/errors";
import type { Workspace } from "../workspace/workspace";

/** The folder of the task that this one names as its parent. */
export async function requireParent(workspace: Workspace, folder: string): Promise<string> {
  const child = await listTask(folder);
  const others = (await listTasks(workspace.root)).filter((task) => task.folder !== folder);
  const tasks = [...others, child];
  const parent = others.find(
    (task) => task.name === child.parent && childrenOf(task.folder, tasks).includes(child),
  );
  if (parent) return parent.folder;
  throw new EnvwrightError(
    "no-parent",
    child.parent
      ? `Its parent, ${child.parent}, is not in this workspace.`
      : `${child.name} names no parent.`,
    "Name the task to compare it with.",
  );
}
