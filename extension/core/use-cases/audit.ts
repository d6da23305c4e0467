// Planning an audit, which `verifyTasks` then runs. Planning sends nothing and starts no container.
import pLimit from "p-limit";
import { auditKey, auditRequest } from "../propose/audit/auditor";
import { auditCost, estimateOf, type ModelEstimate } from "../propose/audit/estimate";
import { Budget } from "../propose/budget";
import { openWriter } from "../propose/writer";
import type { ProposerContext } from "../review/proposals/validate";
import { selectTasks } from "../task/changed";
import { loadTask } from "../task/task";
import type { AuditRequest } from "../verify/audit/run";
import { readRecord } from "../verify/results/store";

const OPEN_TASKS = 16;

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
  const costs = await pLimit(OPEN_TASKS).map(
    (await selectTasks(workspace, request)).folders,
    async (folder) => {
      // Verification says why it cannot be read.
      const task = await loadTask(folder).catch(() => undefined);
      if (!task) return [];
      const stored =
        request.useCache === false ? undefined : await readRecord(workspace, task.hash);
      return stored?.audit?.key === auditKey(model) && !stored.isForeign ? [] : [auditCost(task)];
    },
  );
  return { estimate: estimateOf("Auditing", costs.flat()), audit: auditRequest(writer, model) };
}
