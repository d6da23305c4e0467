// Planning an audit, which `verifyTasks` then runs. Planning sends nothing and starts no container.
import { auditKey, auditRequest } from "../propose/audit/auditor";
import { auditCost, costsOf, estimateOf, type ModelEstimate } from "../propose/audit/estimate";
import { Budget } from "../propose/budget";
import { openWriter } from "../propose/writer";
import type { ProposerContext } from "../review/proposals/validate";
import { selectTasks } from "../task/changed";
import type { AuditRequest } from "../verify/audit/run";
import { readRecord } from "../verify/results/store";

export interface PlannedAudit {
  estimate: ModelEstimate;
  audit: AuditRequest;
}

export async function planAudit(
  context: ProposerContext,
  request: { paths: string[]; changed?: string; useCache?: boolean; tokenBudget?: number },
): Promise<PlannedAudit> {
  const { workspace } = context.runtime;
  const writer = await openWriter(
    context,
    undefined,
    new Budget({ maxTokens: request.tokenBudget }),
  );
  const model = context.model?.name ?? "";
  const { folders } = await selectTasks(workspace, request);
  const costs = await costsOf(folders, async (task) => {
    const stored = request.useCache === false ? undefined : await readRecord(workspace, task.hash);
    return stored?.audit?.key === auditKey(model) && !stored.isForeign
      ? undefined
      : auditCost(task);
  });
  return { estimate: estimateOf("Auditing", costs), audit: auditRequest(writer, model) };
}
