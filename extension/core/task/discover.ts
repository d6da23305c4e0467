import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError, systemCode } from "../errors/errors";
import { exists, unlessMissing } from "../files/files";
import { pauseNowAndThen } from "../util/operation";
import { compareText } from "../util/text";
import { upwardFrom } from "../workspace/root";
import type { Workspace } from "../workspace/workspace";
import { TASK_FILE } from "./config";

const TASK_PARTS = ["environment", "solution", "tests", "steps"];

/** Task folders at or below `folder`. A task's own files and hidden folders are not searched. */
export async function findTasks(folder: string, signal?: AbortSignal): Promise<string[]> {
  await pauseNowAndThen();
  signal?.throwIfAborted();
  // Much quicker than listing each of thousands of tasks.
  if (existsSync(path.join(folder, TASK_FILE))) return [folder];
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    // One folder that is locked or has just vanished must not hide the others.
    if (["EACCES", "EPERM", "ENOENT"].includes(systemCode(error) ?? "")) return [];
    throw error;
  });
  if (entries.some((entry) => entry.name === TASK_FILE)) return [folder];
  const found: string[][] = [];
  for (const entry of entries) {
    if (entry.name.startsWith(".") || entry.name === "node_modules") continue;
    const child = path.join(folder, entry.name);
    if (entry.isDirectory()) found.push(await findTasks(child, signal));
    // A link may stand for a task, but is not searched: it could form a circle.
    else if (entry.isSymbolicLink() && (await exists(path.join(child, TASK_FILE))))
      found.push([child]);
  }
  return found.flat().sort(compareText);
}

/** The task that a path lies inside. A task.toml among another task's fixtures is only a file. */
export function taskHolding(place: string): string | undefined {
  const tasks = upwardFrom(place).filter((folder) => existsSync(path.join(folder, TASK_FILE)));
  const isPartOf = (task: string): boolean =>
    TASK_PARTS.includes(path.relative(task, place).split(path.sep)[0] ?? "");
  return tasks.findLast(isPartOf) ?? tasks[0];
}

export function noTaskNamed(): EnvwrightError {
  return new EnvwrightError(
    "usage",
    "No task is named.",
    'Give a folder, such as "." for all tasks.',
  );
}

/** Like `resolveTasks`, with the current folder as the default. */
export function tasksAt(workspace: Workspace, paths: string[]): Promise<string[]> {
  return resolveTasks(workspace, paths.length ? paths : ["."]);
}

/** The tasks that the given paths name. Each path must hold at least one, or lie inside one. */
export async function resolveTasks(workspace: Workspace, paths: string[]): Promise<string[]> {
  const folders = new Set<string>();
  for (const given of paths) {
    const absolute = workspace.locate(given);
    const stats = await unlessMissing(stat(absolute));
    if (!stats) {
      throw new EnvwrightError("no-such-path", `${given} does not exist.`, "Check the path.");
    }
    const below = stats.isDirectory() ? await findTasks(absolute) : [];
    const holder = below.length ? undefined : taskHolding(absolute);
    const found = holder ? [holder] : below;
    if (!found.length) {
      throw new EnvwrightError(
        "no-tasks",
        `There is no task in ${given}: a task is a folder with a ${TASK_FILE}.`,
        "Name another folder, or create a task.",
        { action: { kind: "new-task" } },
      );
    }
    found.forEach((task) => folders.add(task));
  }
  return [...folders];
}
