// Creating, copying, renaming, deleting and importing tasks. Paths are absolute, or as typed.
import path from "node:path";
import * as manage from "../task/manage";
import { createTask, type TemplateName } from "../task/templates/templates";
import { requireTaskName } from "../task/write";
import type { Workspace } from "../workspace/workspace";

export { renameTask } from "../task/manage";
export { type TemplateName, TEMPLATES } from "../task/templates/templates";

/** Where new tasks go unless the user names a place. */
export function tasksFolder(workspace: Workspace): string {
  return workspace.resolve("tasks");
}

/** A bare name goes in `home`. Anything with a slash is a path. */
export async function newTaskFolder(
  workspace: Workspace,
  name: string,
  home = tasksFolder(workspace),
): Promise<string> {
  if (/[/\\]/.test(name)) return workspace.locate(name);
  await requireTaskName(path.join(home, name), name);
  return path.join(home, name);
}

/** Gives the new folder. */
export async function newTask(
  workspace: Workspace,
  name: string,
  template: TemplateName,
): Promise<string> {
  const folder = await newTaskFolder(workspace, name);
  await createTask(folder, template);
  return folder;
}

/** Gives the folder of the copy, which lies beside the task unless `name` is a path. */
export async function duplicateTask(
  workspace: Workspace,
  task: string,
  name: string,
): Promise<string> {
  const original = workspace.locate(task);
  const folder = await newTaskFolder(workspace, name, path.dirname(original));
  await manage.duplicateTask(workspace, original, folder);
  return folder;
}

/** The tasks that would get another parent, and the harness.json files that would stop working. */
export async function effectsOfDeleting(
  root: string,
  folders: string[],
): Promise<{ children: string[]; harnesses: string[] }> {
  const plans: manage.DeletionPlan[] = [];
  for (const folder of folders) plans.push(await manage.planDeletion(root, folder));
  return {
    children: plans.flatMap((plan) => plan.children).filter((one) => !folders.includes(one)),
    harnesses: [...new Set(plans.flatMap((plan) => plan.harnesses))],
  };
}

/** `remove` takes the folder away, as to the trash. Gives the children, which have a new parent. */
export async function deleteTask(
  root: string,
  folder: string,
  remove: (folder: string) => Promise<void>,
): Promise<string[]> {
  const plan = await manage.planDeletion(root, folder);
  await remove(folder);
  await manage.reparentChildren(plan);
  return plan.children;
}
