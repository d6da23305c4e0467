import { realpath } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import { isInside } from "../../files/files";
import { requireTaskFolder } from "../../task/task";
import type { Workspace } from "../../workspace/workspace";

export function isPlainlyInside(root: string, folder: string): boolean {
  const parts = path.relative(root, folder).split(path.sep);
  return isInside(root, folder) && parts.every((part) => part && !part.startsWith("."));
}

/** The task may be a link to another place, or the workspace itself, but not a folder above that. */
export async function requireReplaceable(workspace: Workspace, task: string): Promise<void> {
  await requireTaskFolder(task);
  const [real, root] = [await realpath(task), await realpath(workspace.root)];
  if (real === root || (isPlainlyInside(workspace.root, task) && !isInside(real, root))) return;
  throw new EnvwrightError(
    "bad-target",
    `A proposal can replace only a task in the workspace's folder, and ${task} is not one.`,
    "Work in the task's folder, or in one that holds it.",
  );
}
