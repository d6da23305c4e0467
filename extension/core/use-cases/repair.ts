// From findings to proven fixes, for one task or thousands.
import type { ModelEstimate } from "../propose/audit/estimate";
import { estimateRepairs } from "../repair/estimate";
import { FIXERS } from "../repair/fixers";
import { repair, type RepairRequest, type RepairResult } from "../repair/repair";
import { acceptClean } from "../review/proposals/accept-clean";
import type { ProposerContext } from "../review/proposals/validate";
import { resolveTasks } from "../task/discover";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { Accepting } from "./forge";

export const REPAIR_NAMES = FIXERS.map(({ name }) => name);

/** `paths` are absolute, or as the user typed them. */
export type RepairTasks = Omit<RepairRequest, "folders"> & Accepting & { paths: string[] };

export async function estimateRepair(
  workspace: Workspace,
  paths: string[],
): Promise<ModelEstimate> {
  return estimateRepairs(workspace, await resolveTasks(workspace, paths));
}

export async function repairTasks(
  context: ProposerContext,
  request: RepairTasks,
  operation: Operation,
): Promise<RepairResult> {
  const { workspace } = context.runtime;
  const folders = await resolveTasks(workspace, request.paths);
  const result = await repair(context, { ...request, folders }, operation);
  if (request.accept) result.proposals = await acceptClean(workspace, result.proposals);
  return result;
}
