import { randomBytes } from "node:crypto";
import { readdir } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { readJson, unlessMissing, writeJson } from "../../files/files";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { ACTION_NAMES, MASK_NAMES } from "../actions";
import type { PlanRequest } from "../plan/plan";

const action = z.enum(ACTION_NAMES);

const planSchema: z.ZodType<PlanRequest> = z.object({
  target: z.number().min(0).max(1).optional(),
  width: z.number().positive().optional(),
  count: z.int().positive().optional(),
  cover: z.record(z.string(), z.number()).optional(),
  maxSlack: z.number().optional(),
  mask: z.enum(MASK_NAMES).optional(),
  action: action.optional(),
  tokenBudget: z.number().optional(),
  pins: z.array(z.object({ task: z.string(), action })).optional(),
  bans: z.array(z.object({ task: z.string().optional(), action: action.optional() })).optional(),
  solver: z.enum(["javascript-lp-solver", "highs"]).optional(),
  timeLimitSec: z.number().optional(),
});

const batchSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^\w+$/),
  createdAt: z.string(),
  /** Relative to the workspace. */
  folders: z.array(z.string()),
  ratesFile: z.string().optional(),
  policy: z.string().optional(),
  paperShifts: z.boolean().optional(),
  plan: planSchema,
  /** Also counts the calls that led to no proposal, as when a run was cancelled. */
  spentTokens: z.number(),
  /** Set once nothing is left to resume. */
  finished: z.boolean(),
});

/** One "Forge N". Its children are the proposals that name it. */
export type Batch = z.infer<typeof batchSchema>;

function fileOf(workspace: Workspace, id: string): string {
  return path.join(workspace.stateFolder("batches"), `${id}.json`);
}

export function newBatch(
  request: Pick<Batch, "folders" | "ratesFile" | "policy" | "paperShifts" | "plan">,
): Batch {
  const id = randomBytes(4).toString("hex");
  return {
    version: 1,
    id,
    createdAt: new Date().toISOString(),
    ...request,
    spentTokens: 0,
    finished: false,
  };
}

export async function saveBatch(workspace: Workspace, batch: Batch): Promise<void> {
  await workspace.ignoreStateInGit();
  await writeJson(fileOf(workspace, batch.id), batch);
}

/** Newest first. A damaged one is left out; `findBatch` says what is wrong with it. */
async function listBatches(workspace: Workspace): Promise<Batch[]> {
  const names = (await unlessMissing(readdir(workspace.stateFolder("batches")))) ?? [];
  const batches: Batch[] = [];
  for (const name of names.filter((each) => each.endsWith(".json"))) {
    const batch = await findBatch(workspace, path.basename(name, ".json")).catch(() => undefined);
    if (batch) batches.push(batch);
  }
  return batches.sort((a, b) => compareText(b.createdAt, a.createdAt));
}

/** Without an ID, the newest batch that is not finished. */
export async function findBatch(workspace: Workspace, id?: string): Promise<Batch> {
  const batch =
    id === undefined
      ? (await listBatches(workspace)).find(({ finished }) => !finished)
      : await unlessMissing(readJson(fileOf(workspace, path.basename(id)), batchSchema));
  if (batch) return batch;
  throw new EnvwrightError(
    "no-such-batch",
    id === undefined ? "No batch is left unfinished." : `There is no batch "${id}".`,
    'Start one: "envwright forge PATH --count N", or Forge in the editor.',
  );
}
