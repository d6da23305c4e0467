// Making tasks harder, generation by generation, and keeping the rubrics that they are held to.
import { evolve, type EvolveRequest, type EvolveResult } from "../evolve/evolve";
import { LineageGraph } from "../evolve/lineage/graph";
import { acceptClean } from "../review/proposals/accept-clean";
import type { ProposerContext } from "../review/proposals/validate";
import { resolveTasks } from "../task/discover";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { Accepting } from "./forge";

export { addRubric, ensureRubricsFile, readRubrics, RUBRICS_FILE } from "../evolve/rubrics";
export { DIRECTIONS, EFFORTS } from "../evolve/sequence";

/** `paths` are absolute, or as the user typed them. */
export type EvolveTasks = Omit<EvolveRequest, "folders"> & Accepting & { paths: string[] };

export async function evolveTasks(
  context: ProposerContext,
  request: EvolveTasks,
  operation: Operation,
): Promise<EvolveResult> {
  const { workspace } = context.runtime;
  const folders = await resolveTasks(workspace, request.paths);
  const result = await evolve(context, { ...request, folders }, operation);
  if (request.accept) result.proposals = await acceptClean(workspace, result.proposals);
  return result;
}

/** Whether any of these tasks has generations that `resume` would go on from. */
export async function canResume(workspace: Workspace, folders: string[]): Promise<boolean> {
  const family = await LineageGraph.read(workspace);
  return folders.some((folder) => family.evolvedFrom(folder).length);
}
