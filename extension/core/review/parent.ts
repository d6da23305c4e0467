import { FamilyTree } from "../task/family";
import { listTask, listTasks } from "../task/listing";
import { EnvwrightError } from "../errors/errors";
import type { Workspace } from "../workspace/workspace";

/** The folder of the task that this one names as its parent. */
export async function requireParent(workspace: Workspace, folder: string): Promise<string> {
  const child = await listTask(folder);
  const others = (await listTasks(workspace.root)).filter((task) => task.folder !== folder);
  const parent = new FamilyTree([...others, child]).parentOf(folder);
  if (parent) return parent.folder;
  throw new EnvwrightError(
    "no-parent",
    child.parent
      ? `Its parent, ${child.parent}, is not in this workspace.`
      : `${child.name} names no parent.`,
    "Name the task to compare it with.",
  );
}
