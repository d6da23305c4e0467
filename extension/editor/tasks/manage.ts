import path from "node:path";
import * as vscode from "vscode";
import * as authoring from "../../core/use-cases/authoring";
import { openTask, taskNameProblem } from "../../core/use-cases/browse-tasks";
import { plural } from "../../core/use-cases/common";
import { Workspace } from "../../core/use-cases/workspace";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { askText, choose } from "../ui/ask";
import { saveFilesIn } from "../ui/documents";
import { openAt } from "../ui/failures";
import { confirm } from "../ui/notify";
import { freeNameIn, NAME_TAKEN } from "./names";
import { pickTask, pickTasks } from "./pick";
import { closeTabs, moveTabs } from "./tabs";

function askName(title: string, home: string, value?: string): Promise<string> {
  return askText({
    title,
    prompt: `The name of its folder in ${vscode.workspace.asRelativePath(home)}.`,
    placeHolder: "rotate-logs",
    value,
    validateInput: freeNameIn(home),
  });
}

async function show(app: App, project: Project, folder: string): Promise<void> {
  project.changed(folder);
  await project.current();
  await app.tasksView.reveal(folder);
}

export async function newTask(app: App): Promise<void> {
  const project = await app.projects.pick();
  const templates = Object.entries(authoring.TEMPLATES).map(([name, { title, description }]) => ({
    label: title,
    detail: description,
    value: name as authoring.TemplateName,
  }));
  const template = await choose("New Task", "Start from", templates);
  const workspace = await project.workspace();
  const name = await askName("New Task", authoring.tasksFolder(workspace));
  const folder = await authoring.newTask(workspace, name, template);
  await show(app, project, folder);
  const [taskStep] = (await openTask(folder)).steps;
  if (taskStep) await openAt(path.join(folder, taskStep.instructionFile));
}

export async function duplicateTask(app: App, ...args: unknown[]): Promise<void> {
  const { project, task } = await pickTask(app, args, "Duplicate Task");
  const home = path.dirname(task.folder);
  const name = await askName(`Duplicate ${task.name}`, home, `${task.name}-copy`);
  await saveFilesIn([task.folder]);
  const copy = await authoring.duplicateTask(
    Workspace.withoutSettings(project.root),
    task.folder,
    name,
  );
  await show(app, project, copy);
}

export async function renameTask(app: App, ...args: unknown[]): Promise<void> {
  const { project, task } = await pickTask(app, args, "Rename Task");
  const isTaken = (name: string): boolean =>
    project.catalog.tasks.all.some((other) => other.name === name && other.folder !== task.folder);
  const name = await askText({
    title: `Rename ${task.name}`,
    prompt: "Its children, harnesses and review follow.",
    value: task.name,
    validateInput: (text) => (isTaken(text.trim()) ? NAME_TAKEN : taskNameProblem(text.trim())),
  });
  if (name === task.name) return;
  await saveFilesIn([task.folder]);
  const workspace = Workspace.withoutSettings(project.root);
  const { folder, updated } = await authoring.renameTask(workspace, task.folder, name);
  project.changed(task.folder, ...updated);
  await show(app, project, folder);
  await moveTabs(task.folder, folder);
}

export async function deleteTask(app: App, ...args: unknown[]): Promise<void> {
  for (const { project, folders, name } of await pickTasks(app, args, "Delete Task")) {
    const detail = await consequences(project, folders);
    if (!(await confirm(`Delete ${name}?`, detail, "Move to Trash"))) return;
    const remove = trashOrDelete();
    for (const folder of folders) {
      project.changed(folder, ...(await authoring.deleteTask(project.root, folder, remove)));
      await closeTabs(folder);
    }
  }
}

async function consequences({ root }: Project, folders: string[]): Promise<string> {
  const { children, harnesses } = await authoring.effectsOfDeleting(root, folders);
  const names = harnesses.map((file) => path.basename(path.dirname(file))).join(", ");
  return [
    children.length && `${plural(children.length, "child", "children")} will move up a generation.`,
    names && `These harnesses need it, and will stop working: ${names}.`,
    "Its runs and reviews are kept.",
  ]
    .filter(Boolean)
    .join("\n");
}

/** A remote machine has no trash. The user is asked once before anything goes for good. */
function trashOrDelete(): (folder: string) => Promise<void> {
  let useTrash = true;
  return async function remove(folder) {
    try {
      await vscode.workspace.fs.delete(vscode.Uri.file(folder), { recursive: true, useTrash });
    } catch (error) {
      if (!useTrash) throw error;
      const question = `${path.basename(folder)} could not be moved to the trash. Delete for good?`;
      if (!(await confirm(question, "This cannot be undone.", "Delete")))
        throw new vscode.CancellationError();
      useTrash = false;
      await remove(folder);
    }
  };
}
