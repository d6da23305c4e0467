import { randomBytes } from "node:crypto";
import path from "node:path";
import * as z from "zod";
import { EnvwrightError } from "../../errors/errors";
import { type Journal, JournalFolder, trackFromNow } from "../../propose/journal";
import { TaskTracker } from "../../task/tracker";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { detailsSchema } from "../details";
import type { Order } from "../orders";
import { pathsByFormerName } from "../plan/names";
import { planRequestSchema } from "../plan/plan";
import type { SeedSources } from "../plan/seeds";

const batchSchema = z.object({
  version: z.literal(1),
  id: z.string().regex(/^\w+$/),
  createdAt: z.string(),
  /** Its tasks. The first release stored only their paths. */
  folders: z.array(
    z.preprocess(
      (task) => (typeof task === "string" ? { path: task } : task),
      z.object({ path: z.string(), hash: z.string().optional() }),
    ),
  ),
  ratesFile: z.string().optional(),
  policy: z.string().optional(),
  paperShifts: z.boolean().optional(),
  plan: planRequestSchema,
  /** Set where the plan runs as it stood, with no replacements. `task` is a place in `folders`. */
  orders: z
    .array(z.object({ task: z.int(), details: detailsSchema, reasons: z.array(z.string()) }))
    .optional(),
  /** Also counts the calls that led to no proposal, as when a run was cancelled. */
  spentTokens: z.number(),
  /** Set once nothing is left to resume. */
  finished: z.boolean(),
});

/** One "Forge N". Its children are the proposals that name it. */
export type Batch = z.infer<typeof batchSchema>;

function batchesIn(workspace: Workspace): JournalFolder<Batch> {
  return new JournalFolder(workspace, workspace.stateFolder("batches"), batchSchema);
}

export async function newBatch(
  workspace: Workspace,
  { folders, ratesFile, paperShifts, policy, plan }: SeedSources & Pick<Batch, "plan">,
  orders?: Order[],
): Promise<Journal<Batch>> {
  const tracker = await trackFromNow(workspace, folders);
  const id = randomBytes(4).toString("hex");
  return batchesIn(workspace).begin(id, {
    version: 1,
    id,
    createdAt: new Date().toISOString(),
    folders: folders.map((folder) => ({
      path: workspace.relative(folder),
      hash: tracker.at(folder)?.hash,
    })),
    ratesFile,
    paperShifts,
    policy,
    plan,
    orders: orders?.map(({ folder, ...order }) => ({ task: folders.indexOf(folder), ...order })),
    spentTokens: 0,
    finished: false,
  });
}

/** Brings a batch's tasks, pins and bans up to date with renames and moves. Gives the tasks' folders, in their places. */
export async function followTasks(workspace: Workspace, batch: Batch): Promise<string[]> {
  const tracker = await TaskTracker.read(workspace);
  const renamed = pathsByFormerName(tracker);
  for (const rule of [...(batch.plan.pins ?? []), ...(batch.plan.bans ?? [])]) {
    rule.task &&= renamed.get(path.posix.normalize(rule.task).replace(/\/$/, "")) ?? rule.task;
  }
  return batch.folders.map((task) => tracker.find(task)?.folder ?? workspace.resolve(task.path));
}

/** Without an ID, the newest batch that is not finished. */
export async function findBatch(workspace: Workspace, id?: string): Promise<Journal<Batch>> {
  const batch =
    id === undefined
      ? (await batchesIn(workspace).list())
          .sort((a, b) => compareText(b.entry.createdAt, a.entry.createdAt))
          .find(({ entry }) => !entry.finished)
      : await batchesIn(workspace).read(id);
  if (batch) return batch;
  throw new EnvwrightError(
    "no-such-batch",
    id === undefined ? "No batch is left unfinished." : `There is no batch "${id}".`,
    "Start one.",
    { action: { kind: "forge" } },
  );
}
