// An audit as it is stored with a verdict. It is paid for and may not come out the same twice, so no
// new release, setting or base image outdates it. Only a change of the task does.
import * as z from "zod";
import type { CheckReport } from "../check";
import { storedReportSchema } from "../results/stored-report";
import type { Listed } from "../results/verdict";
import { attackSchema, solutionSchema } from "./claims";

export const AUDIT = "audit";

/** What was tried in one step, so that a repair can be held to it without asking again. */
const triedSchema = z.object({
  attacks: z.array(attackSchema),
  solutions: z.array(solutionSchema.extend({ passed: z.boolean() })),
  check: z.string().optional(),
});

export const storedAuditSchema = z.object({
  /** Stands for the model. Unset, the audit is not reused for any. */
  key: z.string().optional(),
  report: storedReportSchema,
  steps: z.array(triedSchema),
});

export type AuditedStep = z.infer<typeof triedSchema>;
export type StoredAudit = z.infer<typeof storedAuditSchema>;

/** A task that was never audited does not have this check. */
export function withAudit(registry: Listed[], audit: CheckReport | undefined): Listed[] {
  return audit ? [...registry, { name: AUDIT, isOptional: true }] : registry;
}

/** That a model does not find a fault again is no sign that it is gone. */
export function keepingConfirmed(report: CheckReport, earlier?: CheckReport): CheckReport {
  const kept = earlier?.findings.filter(({ severity }) => severity !== "info") ?? [];
  const fresh = report.findings.filter(
    ({ script }) => script === undefined || !kept.some((one) => one.script === script),
  );
  return { ...report, findings: [...kept, ...fresh], links: report.links ?? earlier?.links };
}
