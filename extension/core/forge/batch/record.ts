import { randomBytes } from "node:crypto";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { Journal, type JournalKind } from "../../propose/journal";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { planRequestSchema } from "../plan/plan";

const batchSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^\w+$/),
  createdAt: z.string(),
  /** Relative to the workspace. */
  folders: z.array(z.string()),
  ratesFile: z.string().optional(),
  policy: z.string().optional(),
  paperShifts: z.boolean().optional(),
  plan: planRequestSchema,
  /** Also counts the calls that led to no proposal, as when a run was cancelled. */
  spentTokens: z.number(),
  /** Set once nothing is left to resume. */
  finished: z.boolean(),
});

/** One "Forge N". Its children are the proposals that name it. */
export type Batch = z.infer<typeof batchSchema>;

const BATCHES: JournalKind<Batch> = {
  folder: (workspace) => workspace.stateFolder("batches"),
  schema: batchSchema,
};

export function newBatch(
  workspace: Workspace,
  request: Omit<Batch, "version" | "id" | "createdAt" | "spentTokens" | "finished">,
): Promise<Journal<Batch>> {
  const [id, createdAt] = [randomBytes(4).toString("hex"), new Date().toISOString()];
  const blank: Batch = { version: 1, id, createdAt, ...request, spentTokens: 0, finished: false };
  return Journal.open(workspace, BATCHES, [id], blank);
}

/** Without an ID, the newest batch that is not finished. */
export async function findBatch(workspace: Workspace, id?: string): Promise<Journal<Batch>> {
  const batch =
    id === undefined
      ? (await Journal.list(workspace, BATCHES))
          .sort((a, b) => compareText(b.entry.createdAt, a.entry.createdAt))
          .find(({ entry }) => !entry.finished)
      : await Journal.read(workspace, BATCHES, id);
  if (batch) return batch;
  throw new EnvwrightError(
    "no-such-batch",
    id === undefined ? "No batch is left unfinished." : `There is no batch "${id}".`,
    "Start one.",
    { action: { kind: "forge" } },
  );
}
