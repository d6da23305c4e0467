// Verifying a flaky task until it passes must not make it gold.
import * as z from "zod";
import { checkFindingSchema, type CheckReport, type Reports } from "../check";

export const STEADY_FIX =
  "Seed or remove what varies: random numbers, the clock, unordered output, races.";

/** A run in which the oracle lost. It is kept for its content, whatever the settings or checker. */
export const lossSchema = z.object({
  check: z.string(),
  finding: checkFindingSchema,
  /** Stands for the base images and host variables, whose change may have cured it. Unset: any. */
  inputs: z.string().optional(),
});

export type Loss = z.infer<typeof lossSchema>;

const LOSS_RULES = ["oracle-below-1", "runs-disagree", "disagreed-before"];

/** `known`, and the losses that these reports add to them. */
export function addLosses(known: Loss[], reports: Reports, inputs?: string): Loss[] {
  const added = Object.entries(reports).flatMap(([check, report]) => {
    const finding = report?.findings.find(({ rule }) => LOSS_RULES.includes(rule));
    if (!finding || lossOf(known, check, inputs)) return [];
    return { check, finding, inputs: finding.rule === "oracle-below-1" ? inputs : undefined };
  });
  return [...known, ...added];
}

function lossOf(losses: Loss[], check: string, inputs?: string): Loss | undefined {
  return losses.find((loss) => loss.check === check && (loss.inputs ?? inputs) === inputs);
}

/** Adds a warning to the report of a check that passes now, but once saw the oracle lose. */
export function withEarlierLoss(
  check: string,
  report: CheckReport,
  losses: Loss[],
  inputs?: string,
): CheckReport {
  const { failure, isSkipped, findings } = report;
  const loss = lossOf(losses, check, inputs);
  const isTold = findings.some((one) => one.severity === "fail" || LOSS_RULES.includes(one.rule));
  if (!loss || failure || isSkipped || isTold) return report;
  const message = "These runs agree, but earlier runs of the same content did not.";
  const fix = `${STEADY_FIX} If the machine was to blame, waive this.`;
  const warning = { rule: "disagreed-before", severity: "warn", message, fix } as const;
  return { ...report, findings: [...findings, { ...loss.finding, ...warning }] };
}
