// Which tasks a command means: its arguments, else the task in the editor, else the user's choice.
import path from "node:path";
import pLimit from "p-limit";
import * as vscode from "vscode";
import type { ListedTask } from "../../core/task/listing";
import { loadTask, type Task } from "../../core/task/task";
import { EnvwrightError, plural, toFailure } from "../../core/use-cases/common";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { answered, choose } from "../ui/ask";
import { hasLostRow, urisOf } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { logLine, showLog } from "../ui/log";
import { notify } from "../ui/notify";
import { describeFailure } from "../ui/failures";

export interface Picked {
  project: Project;
  tasks: [ListedTask, ...ListedTask[]];
}

export function noTasks(): EnvwrightError {
  return new EnvwrightError(
    "no-tasks",
    "There is no task here: a task is a folder with a task.toml.",
    "Create one, or open a folder that has some.",
  );
}

/** The tasks that hold these paths or lie below them, by project. */
export async function tasksAt({ projects }: App, uris: vscode.Uri[]): Promise<Picked[]> {
  const picked: Picked[] = [];
  for (const project of projects.all) {
    const own = uris.filter((uri) => projects.find(uri) === project);
    if (!own.length) continue;
    const index = (await project.current()).tasks;
    const [first, ...rest] = new Set(own.flatMap((uri) => index.at(uri.fsPath)));
    if (first) picked.push({ project, tasks: [first, ...rest] });
  }
  return picked;
}

export async function allTasks(app: App): Promise<Picked[]> {
  const picked = await tasksAt(
    app,
    app.projects.all.map(({ folder }) => folder.uri),
  );
  if (!picked.length) throw noTasks();
  return picked;
}

export async function pickTasks(app: App, args: unknown[], title: string): Promise<Picked[]> {
  const given = urisOf(args);
  const inEditor = hasLostRow(args) ? undefined : vscode.window.activeTextEditor?.document.uri;
  const picked = await tasksAt(app, given.length ? given : [inEditor ?? []].flat());
  if (picked.length) return picked;
  if (args[0] instanceof vscode.Uri) throw noTasks();
  return [await chooseTask(app, title)];
}

export async function chooseTask(app: App, title: string, except?: string): Promise<Picked> {
  const choices = (await allTasks(app)).flatMap(({ project, tasks }) =>
    tasks
      .filter(({ folder }) => folder !== except)
      .map((task) => ({
        label: task.name,
        description: vscode.workspace.asRelativePath(path.dirname(task.folder)),
        value: { project, tasks: [task] } satisfies Picked,
      })),
  );
  return choose<Picked>(choices, { title, placeholder: "Which task?" });
}

export async function chooseTasks(
  project: Project,
  title: string,
  placeHolder: string,
  except: ListedTask[] = [],
): Promise<Picked> {
  const items = (await project.current()).tasks.all
    .filter(({ folder }) => !except.some((other) => other.folder === folder))
    .map((task) => ({
      label: task.name,
      description: vscode.workspace.asRelativePath(path.dirname(task.folder)),
      task,
    }));
  if (!items.length) throw noTasks();
  const options = {
    title,
    placeHolder,
    canPickMany: true,
    matchOnDescription: true,
    ignoreFocusOut: true,
  } as const;
  const [first, ...rest] = answered(await vscode.window.showQuickPick(items, options)).map(
    ({ task }) => task,
  );
  return { project, tasks: [answered(first), ...rest] };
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

export function foldersOf({ tasks }: Picked): string[] {
  return tasks.map(({ folder }) => folder);
}

/** "rotate-logs", or "12 tasks". */
export function nameOf(tasks: { name: string }[]): string {
  return tasks.length === 1 && tasks[0] ? tasks[0].name : plural(tasks.length, "task");
}

/** Reads one task as it is in the editor, with a fault's file made absolute. */
export async function loadSaved(folder: string): Promise<Task> {
  await saveFilesIn([folder]);
  try {
    return await loadTask(folder);
  } catch (error) {
    const failure = toFailure(error);
    throw EnvwrightError.from({
      ...failure,
      file: failure.file && path.resolve(folder, failure.file),
    });
  }
}

/** One broken task does not hold up the others. */
export async function loadPicked(picked: Picked): Promise<Task[]> {
  const results = await pLimit(8).map(picked.tasks, ({ folder }) =>
    loadSaved(folder).catch(toFailure),
  );
  const tasks = results.filter((result) => "hash" in result);
  const failures = results.filter((result) => "remedy" in result);
  if (!tasks.length && failures[0]) throw EnvwrightError.from(failures[0]);
  for (const failure of failures) logLine(describeFailure(failure));
  if (failures.length) {
    const message = `Left out: ${plural(failures.length, "task")} that cannot be read.`;
    notify("warning", message, { "Show Log": showLog });
  }
  return tasks;
}
