// Which tasks a command means: its arguments, else the task in front, else the user's choice.
import path from "node:path";
import * as vscode from "vscode";
import type { ListedTask } from "../../core/task/listing";
import type { Task } from "../../core/task/task";
import { openTask } from "../../core/use-cases/browse-tasks";
import { EnvwrightError, plural, silentOperation } from "../../core/use-cases/common";
import { loadTasks } from "../../core/use-cases/load-tasks";
import type { App } from "../app";
import { pageInFront } from "../pages/panels";
import type { Project } from "../projects/project";
import { answered, choose, chooseMany } from "../ui/ask";
import { hasLostRow, urisOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { describeFailure } from "../ui/failures";
import { logLine, showLog } from "../ui/log";
import { notify } from "../ui/notify";

export interface Picked {
  project: Project;
  tasks: [ListedTask, ...ListedTask[]];
  folders: string[];
  /** "rotate-logs", or "12 tasks". */
  name: string;
}

function pickedOf(project: Project, tasks: Picked["tasks"]): Picked {
  return { project, tasks, folders: tasks.map(({ folder }) => folder), name: nameOf(tasks) };
}

function noTasks(): EnvwrightError {
  return new EnvwrightError(
    "no-tasks",
    "There is no task here: a task is a folder with a task.toml.",
    "Create one, or open a folder that has some.",
    { action: { kind: "new-task" } },
  );
}

/** The tasks that hold these paths or lie below them, by project. */
async function tasksAt({ projects }: App, uris: vscode.Uri[]): Promise<Picked[]> {
  const picked: Picked[] = [];
  for (const project of projects.all) {
    const own = uris.filter((uri) => projects.find(uri) === project);
    if (!own.length) continue;
    const index = (await project.current()).tasks;
    const [first, ...rest] = new Set(own.flatMap((uri) => index.at(uri.fsPath)));
    if (first) picked.push(pickedOf(project, [first, ...rest]));
  }
  return picked;
}

/** Like `tasksAt`, but there must be some. By default it takes every project whole. */
export async function allTasks(
  app: App,
  uris = app.projects.all.map(({ root }) => vscode.Uri.file(root)),
): Promise<Picked[]> {
  const picked = await tasksAt(app, uris);
  if (!picked.length) throw noTasks();
  return picked;
}

/** The task whose page is in front, or the file that is. */
export function placeInFront(): vscode.Uri | undefined {
  return pageInFront("task") ?? vscode.window.activeTextEditor?.document.uri;
}

export async function pickTasks(app: App, args: unknown[], title: string): Promise<Picked[]> {
  const given = urisOf(args);
  const inEditor = hasLostRow(args) ? undefined : placeInFront();
  const picked = await tasksAt(app, given.length ? given : [inEditor ?? []].flat());
  if (picked.length) return picked;
  if (args[0] instanceof vscode.Uri) throw noTasks();
  return [await chooseTask(app, title)];
}

function itemOf({ name, folder }: ListedTask): vscode.QuickPickItem {
  return { label: name, description: vscode.workspace.asRelativePath(path.dirname(folder)) };
}

export async function chooseTask(app: App, title: string, except?: string): Promise<Picked> {
  const choices = (await allTasks(app)).flatMap(({ project, tasks }) =>
    tasks
      .filter(({ folder }) => folder !== except)
      .map((task) => ({ ...itemOf(task), value: pickedOf(project, [task]) })),
  );
  return choose(title, "Which task?", choices);
}

export async function chooseTasks(
  project: Project,
  title: string,
  placeHolder: string,
  except: ListedTask[] = [],
): Promise<Picked> {
  const items = (await project.current()).tasks.all
    .filter(({ folder }) => !except.some((other) => other.folder === folder))
    .map((task) => ({ ...itemOf(task), value: task }));
  if (!items.length) throw noTasks();
  const [first, ...rest] = await chooseMany(title, placeHolder, items);
  return pickedOf(project, [answered(first), ...rest]);
}

export async function pickTask(
  app: App,
  args: unknown[],
  title: string,
): Promise<{ project: Project; task: ListedTask }> {
  const [picked] = await pickTasks(app, args.slice(0, 1), title);
  if (!picked) throw noTasks();
  return { project: picked.project, task: picked.tasks[0] };
}

export function nameOf(tasks: { name: string }[]): string {
  return tasks.length === 1 && tasks[0] ? tasks[0].name : plural(tasks.length, "task");
}

/** Reads one task as it is in the editor. */
export async function loadSaved(folder: string): Promise<Task> {
  await saveFilesIn([folder]);
  return openTask(folder);
}

/** One broken task does not hold up the others. */
export async function loadPicked({ project, folders }: Picked): Promise<Task[]> {
  await saveFilesIn(folders);
  const context = { workspace: await project.workspace(), operation: silentOperation() };
  const { tasks, unreadable } = await loadTasks(folders, context);
  for (const { failure } of unreadable) logLine(describeFailure(failure));
  if (unreadable.length) {
    const message = `Left out: ${plural(unreadable.length, "task")} that cannot be read.`;
    notify("warning", message, { "Show Log": showLog });
  }
  return tasks;
}
