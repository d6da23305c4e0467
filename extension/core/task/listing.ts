import path from "node:path";
import { type Failure, toFailure } from "../errors/errors";
import { parseTaskConfig, TASK_FILE } from "./config";
import { findTasks } from "./discover";
import { lineageOf, readTaskText, tagsOf } from "./task";

/** What a tree of tasks shows, read from task.toml alone. */
export interface ListedTask {
  name: string;
  folder: string;
  tags: string[];
  /** The name of the parent's folder. */
  parent?: string;
  generation: number;
  /** What made a child, by which action or direction, and whether a "model" or a "person" wrote it. */
  proposer?: string;
  change?: string;
  author?: string;
  /** Set when task.toml cannot be read. */
  failure?: Failure;
}

export async function listTasks(root: string, signal?: AbortSignal): Promise<ListedTask[]> {
  const tasks: ListedTask[] = [];
  for (const folder of await findTasks(root, signal)) {
    signal?.throwIfAborted();
    tasks.push(await listTask(folder));
  }
  return tasks;
}

export async function listTask(folder: string): Promise<ListedTask> {
  const name = path.basename(folder);
  try {
    const config = parseTaskConfig(await readTaskText({ folder }, TASK_FILE));
    return { name, folder, tags: tagsOf(config), ...lineageOf(config) };
  } catch (error) {
    return {
      name,
      folder,
      tags: [],
      generation: 0,
      failure: { file: TASK_FILE, ...toFailure(error) },
    };
  }
}
