// The Rigger saves its work on a task after every step, so that a cancel loses one batch at most.
import path from "node:path";
import * as z from "zod";
import { optionalAction } from "../errors/remedies";
import type { Journal, JournalKind } from "../propose/journal";
import type { Task } from "../task/task";
import { TaskTracker } from "../task/tracker";
import type { Workspace } from "../workspace/workspace";
import { rigRecordSchema } from "./record";

const skipSchema = z.object({ reason: z.string(), action: optionalAction });

const entrySchema = z.object({
  version: z.literal(1),
  record: rigRecordSchema,
  /** Set once the task is done: the proposal's ID, or why there is none. */
  outcome: z.union([z.object({ proposal: z.string() }), skipSchema]).optional(),
  /** The whole request is done, so the same request starts afresh. */
  closed: z.boolean(),
});

export type Skip = z.infer<typeof skipSchema>;
export type RigJournal = Journal<z.infer<typeof entrySchema>>;

/** Among the proposals, so that a draft's rollouts carry over to the harness that it becomes. */
export function rigFolder(workspace: Workspace): string {
  return path.join(workspace.stateFolder("proposals"), ".rigger");
}

export const RIG_JOURNALS: JournalKind<RigJournal["entry"]> = {
  folder: rigFolder,
  schema: entrySchema,
  isClosed: ({ closed }) => closed,
};

/** Notes where the tasks are, so that work on them can resume after they have moved. */
export async function trackFromNow(workspace: Workspace, tasks: Task[]): Promise<TaskTracker> {
  const folders = tasks.map(({ folder }) => folder);
  const tracker = await TaskTracker.read(workspace, folders);
  await tracker.save();
  return tracker;
}
