import pLimit from "p-limit";
import { resolveTasks } from "../../core/task/discover";
import { loadTask, type Task } from "../../core/task/task";
import {
  describeFailure,
  EnvwrightError,
  type Failure,
  toFailure,
} from "../../core/workspace/errors";
import type { Context } from "../perform";

export interface Unreadable {
  path: string;
  failure: Failure;
}

/** One broken task does not hold up the others. */
export async function loadTasks(
  paths: string[],
  { workspace, operation }: Context,
): Promise<{ tasks: Task[]; unreadable: Unreadable[] }> {
  const loaded = await pLimit(8).map(await resolveTasks(workspace.root, paths), (folder) => {
    operation.signal.throwIfAborted();
    return loadTask(folder).catch((error: unknown): Unreadable => {
      const failure = toFailure(error);
      const path = workspace.relative(folder);
      const file = failure.file && workspace.relative(`${path}/${failure.file}`);
      return { path, failure: { ...failure, file } };
    });
  });
  const tasks = loaded.filter((each) => "hash" in each);
  const unreadable = loaded.filter((each) => "failure" in each);
  if (!tasks.length && unreadable[0]) throw EnvwrightError.from(unreadable[0].failure);
  return { tasks, unreadable };
}

/** For a command that only reads: all of the workspace by default, with a note on each broken task. */
export async function loadReadableTasks(paths: string[], context: Context): Promise<Task[]> {
  const { tasks, unreadable } = await loadTasks(paths.length ? paths : ["."], context);
  for (const { path, failure } of unreadable) {
    const message = `${path} is left out. ${describeFailure(failure)}`;
    context.operation.report({ type: "note", message });
  }
  return tasks;
}
