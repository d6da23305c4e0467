import { Reviews } from "../../extension/core/review/reviews";
import { readBatch } from "../../extension/core/use-cases/batch";
import type { Workspace } from "../../extension/core/workspace/workspace";

/** The decision on a task, as the next command would find it. */
export async function readDecision(workspace: Workspace, folder: string) {
  return (await Reviews.about(workspace, [folder])).decisionOn({ folder });
}

/** Every task with its verdict, decision and near duplicates, as `review` reads them. */
export async function readQueue(workspace: Workspace) {
  return [...(await readBatch(workspace, { paths: [] })).bundles.values()];
}
