// The commands of the Tasks view itself.
import * as vscode from "vscode";
import type { App } from "../app";
import { askFilter, NO_FILTER } from "./filter";

const ON_KEYS = ["verify", "renameTask", "deleteTask"];

export async function filterTasks({ projects, tasksView }: App): Promise<void> {
  tasksView.filter = await askFilter(projects, tasksView.filter);
}

export function clearFilter({ tasksView }: App): void {
  tasksView.filter = NO_FILTER;
}

export function refresh({ projects }: App): void {
  for (const project of projects.all) project.refresh();
}

/** Runs a command on the tasks in focus, which the editor does not pass for a key. */
export async function tasksKey({ tasksView }: App, name?: unknown): Promise<void> {
  const rows = (await tasksView.tree.chosenRows()).filter(({ kind }) => kind === "task");
  if (typeof name === "string" && ON_KEYS.includes(name) && rows.length)
    await vscode.commands.executeCommand(`envwright.${name}`, rows[0], rows);
}
