// The audit as a part of one verification.
import type { Runtime } from "../../environment/runtime";
import { EnvwrightError, toFailure } from "../../errors/errors";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { type CheckReport, couldNotJudge } from "../check";
import { Experiments } from "../experiment/experiments";
import { verifySettings } from "../results/cache";
import { hashesOf, saveAudit } from "../results/store";
import { audit, type Auditor } from "./audit";
import { NO_AUDIT_REPLY } from "./claims";
import { keepingConfirmed } from "./record";

export interface AuditRequest {
  /** Stands for the model. Its stored audit of the same content is not made again. */
  key: string;
  open: (operation: Operation) => Auditor;
}

export async function withExperiments<T>(
  runtime: Runtime,
  task: Task,
  operation: Operation,
  work: (experiments: Experiments) => Promise<T>,
): Promise<T> {
  const settings = await verifySettings(runtime.workspace);
  const experiments = new Experiments(runtime, task, settings, false, operation);
  return work(experiments).finally(() => experiments.close());
}

/** An audit that could not be finished is not stored: it says nothing of the task. */
export async function auditAndStore(
  runtime: Runtime,
  task: Task,
  { key, open }: AuditRequest,
  earlier: CheckReport | undefined,
  operation: Operation,
): Promise<CheckReport> {
  try {
    const { report, steps, trials } = await withExperiments(
      runtime,
      task,
      operation,
      (experiments) => audit(experiments, open(operation)),
    );
    if (!trials.length && !report.findings.some(({ rule }) => rule === "audit-obstacle")) {
      const remedy = "Try again, or name a more capable model.";
      throw new EnvwrightError(NO_AUDIT_REPLY, "The model gave no work to try.", remedy);
    }
    const kept = keepingConfirmed(report, earlier);
    if (task.hash === (await hashesOf(task.folder)).hash)
      await saveAudit(runtime.workspace, task.hash, { key, report: kept, steps });
    return kept;
  } catch (error) {
    operation.signal.throwIfAborted();
    return keepingConfirmed(couldNotJudge(toFailure(error)), earlier);
  }
}
