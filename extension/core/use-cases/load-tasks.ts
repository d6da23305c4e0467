import pLimit from "p-limit";
import type { RatedTask } from "../runs/rates/rates";
import { resolveTasks } from "../task/discover";
import { listTask } from "../task/listing";
import { loadTask, type Task } from "../task/task";
import { describeFailure, EnvwrightError, type Failure, toFailure } from "../errors/errors";
import { HashMemo } from "../task/hash-memo";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export interface Context {
  workspace: Workspace;
  operation: Operation;
}

export interface Unreadable {
  path: string;
  failure: Failure;
}

type Loaded<T> = { tasks: T[]; unreadable: Unreadable[] };

/** One broken task does not hold up the others. */
async function loadEach<T extends RatedTask>(
  paths: string[],
  { workspace, operation }: Context,
  load: (folder: string) => Promise<T>,
): Promise<Loaded<T>> {
  const loaded = await pLimit(8).map(await resolveTasks(workspace, paths), (folder) => {
    operation.signal.throwIfAborted();
    return load(folder).catch((error: unknown): Unreadable => {
      const failure = toFailure(error);
      const path = workspace.relative(folder);
      const file = failure.file && workspace.relative(`${path}/${failure.file}`);
      return { path, failure: { ...failure, file } };
    });
  });
  const tasks = loaded.filter((each): each is Awaited<T> => "hash" in each);
  const unreadable = loaded.filter((each): each is Unreadable => "failure" in each);
  if (!tasks.length && unreadable[0]) throw EnvwrightError.from(unreadable[0].failure);
  return { tasks, unreadable };
}

/** The tasks at or below these paths, which are absolute or as the user typed them. */
export function loadTasks(paths: string[], context: Context): Promise<Loaded<Task>> {
  return loadEach(paths, context, loadTask);
}

/** For a command that only reads: all of the workspace by default, with a note on each broken task. */
async function loadReadable<T extends RatedTask>(
  paths: string[],
  context: Context,
  load: (folder: string) => Promise<T>,
): Promise<T[]> {
  const given = paths.length ? paths : [context.workspace.root];
  const { tasks, unreadable } = await loadEach(given, context, load);
  for (const { path, failure } of unreadable) {
    const message = `${path} is left out. ${describeFailure(failure)}`;
    context.operation.report({ type: "note", message, action: failure.action });
  }
  return tasks;
}

export function loadReadableTasks(paths: string[], context: Context): Promise<Task[]> {
  return loadReadable(paths, context, loadTask);
}

/** No more of each task than its rate needs, which is much quicker for thousands. */
export async function loadRatedTasks(paths: string[], context: Context): Promise<RatedTask[]> {
  const memo = await HashMemo.open(context.workspace.root);
  const tasks = await loadReadable(paths, context, async (folder) => {
    const { hash } = await memo.hashOf(folder);
    const { name, failure } = await listTask(folder);
    if (failure) throw EnvwrightError.from(failure);
    return { name, folder, hash };
  });
  await memo.save();
  return tasks;
}
