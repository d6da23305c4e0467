// A rough guess at what a repair with a model costs, if every task needs one.
import {
  auditCost,
  CALLS_PER_AUDIT,
  costsOf,
  estimateOf,
  type ModelEstimate,
} from "../propose/audit/estimate";
import { estimateTokens } from "../propose/rewrite/bundle";
import { readRecord } from "../verify/results/store";
import type { Workspace } from "../workspace/workspace";

/** As `estimateTokens` takes it. */
const USUAL_ROUNDS = 2;

export async function estimateRepairs(
  workspace: Workspace,
  folders: string[],
): Promise<ModelEstimate> {
  const costs = await costsOf(folders, async (task) => {
    const hasAudit = !!(await readRecord(workspace, task.hash))?.audit?.key;
    // Each round is attacked with one of an audit's calls.
    const audits = Number(!hasAudit) + USUAL_ROUNDS / CALLS_PER_AUDIT;
    const { calls, tokens } = auditCost(task);
    return {
      calls: USUAL_ROUNDS + Math.round(audits * calls),
      tokens: estimateTokens(task) + audits * tokens,
    };
  });
  return estimateOf("Repairing", costs);
}
