// A delivery of thousands of tasks: how good it is, what is wrong with it, and what goes back.
import path from "node:path";
import { assembleBatch, type Batch, type Delivery } from "../batch/batch";
import type { BatchFilter } from "../batch/query";
import type { SampleRequest } from "../batch/verify-sample";
import type { Runtime } from "../environment/runtime";
import { EnvwrightError } from "../errors/errors";
import { writeAtomic } from "../files/files";
import { Reviews } from "../review/reviews";
import { readBundles } from "../review/triage";
import { tasksAt } from "../task/discover";
import { type Operation, silentOperation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { Catalog } from "./catalog/catalog";

export type { Batch } from "../batch/batch";
export type { Cluster } from "../batch/clusters";
export type { Change, Delivered } from "../batch/change";
export type { Comparison } from "../batch/deliveries";
export type { FunnelStep, Stage } from "../batch/funnel";
export type { BatchAnswer, BatchFilter, BatchQuery, Facet, Group } from "../batch/query";
export type { BatchRow, Quality, RowFinding, RowVerdict } from "../batch/row";
export type { Sample, Share } from "../batch/sample";
export {
  batchFilterSchema,
  batchQuerySchema,
  FILTER_CHOICES,
  queryBatch,
  queryWithin,
  selectRows,
} from "../batch/query";
export { USUAL_SAMPLE_SIZE } from "../batch/sample";
export * from "../batch/wording";

export interface BatchRequest {
  /** Absolute, or as the user typed them. Default: the current folder. */
  paths: string[];
  /** The folder of an earlier delivery to compare with. */
  earlier?: string;
}

/** Reads what is stored, and lints what is not verified. The first reading of thousands reports progress. */
export async function readBatch(
  workspace: Workspace,
  { paths, earlier }: BatchRequest,
  operation: Operation = silentOperation(),
): Promise<Batch> {
  const tasks = await tasksAt(workspace, paths);
  const before = earlier === undefined ? [] : await tasksAt(workspace, [earlier]);
  const reviews = await Reviews.about(workspace, [...tasks, ...before]);
  const delivery = async (given: string[], folders: string[]): Promise<Delivery> => ({
    folders: given.map((each) => workspace.locate(each)),
    bundles: await readBundles(workspace, folders, reviews),
  });
  return assembleBatch(
    { workspace, reviews, operation },
    await delivery(paths.length ? paths : ["."], apartFrom(tasks, before)),
    earlier === undefined ? undefined : await delivery([earlier], before),
  );
}

/**
 * The same from what the editor has read already, which is quick enough to follow every verdict.
 * It changes with the catalog's `tasks` and `verdicts`. The folders are absolute, and in the workspace.
 */
export async function batchInCatalog(
  workspace: Workspace,
  catalog: Catalog,
  { folder, earlier }: { folder: string; earlier?: string },
  operation: Operation = silentOperation(),
): Promise<Batch> {
  await catalog.settled("verdicts");
  const reviews = await catalog.readReviews();
  const tasksIn = (place: string): string[] =>
    catalog.tasks.at(place).flatMap((task) => (reviews.tracker.at(task.folder) ? task.folder : []));
  const before = earlier === undefined ? [] : tasksIn(earlier);
  if (earlier !== undefined && !before.length) {
    const message = `The workspace has no task in ${earlier}.`;
    throw new EnvwrightError("no-tasks", message, "Choose the folder of the earlier delivery.");
  }
  const delivery = (place: string, folders: string[]): Delivery => ({
    folders: [place],
    bundles: folders.map((task) => ({
      folder: task,
      path: workspace.relative(task),
      verification: catalog.verifications.get(task),
      decision: catalog.decisions.get(task),
      failure: catalog.damaged.get(task),
    })),
  });
  return assembleBatch(
    { workspace, reviews, operation },
    delivery(folder, apartFrom(tasksIn(folder), before)),
    earlier === undefined ? undefined : delivery(earlier, before),
  );
}

/** The earlier delivery may lie inside the batch's folder, as when that is the workspace. */
function apartFrom(tasks: string[], earlier: string[]): string[] {
  const old = new Set(earlier);
  const own = tasks.filter((task) => !old.has(task));
  if (own.length || !old.size) return own;
  throw new EnvwrightError(
    "same-delivery",
    "Every task of this batch lies in the folder that it is compared with.",
    "Keep each delivery in a folder of its own, and compare with the earlier one.",
  );
}

/** Draws the sample, or takes up the last one, and verifies what is left of it. Read the batch again to see the result. */
export async function verifySample(
  runtime: Runtime,
  batch: Batch,
  request: SampleRequest,
  operation: Operation,
): Promise<void> {
  const sample = await import("../batch/verify-sample");
  await sample.verifySample(runtime, batch, request, operation);
}

/** One HTML file that needs nothing else, about the tasks that the filter picks. */
export async function writeBatchReport(
  workspace: Workspace,
  batch: Batch,
  { out, filter }: { out: string; filter?: BatchFilter },
): Promise<void> {
  const { batchReport } = await import("../batch/report");
  const names = batch.places.map((place) => path.basename(workspace.resolve(place)));
  await writeAtomic(workspace.locate(out), batchReport(batch, names.join(", "), filter));
}
