// The Rigger saves its work on a task after every step, so that a cancel loses one batch at most.
import path from "node:path";
import * as z from "zod";
import { optionalAction } from "../errors/remedies";
import { type Journal, JournalFolder } from "../propose/journal";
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
export function rigJournals(workspace: Workspace): JournalFolder<RigJournal["entry"]> {
  const folder = path.join(workspace.stateFolder("proposals"), ".rigger");
  return new JournalFolder(workspace, folder, entrySchema);
}
