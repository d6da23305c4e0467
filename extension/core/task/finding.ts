import * as z from "zod";
import type { Failure } from "../errors/errors";
import { optionalAction } from "../errors/remedies";
import { FINDING_KINDS } from "./kinds";

export const findingSchema = z.object({
  /** A stable name, by which findings are grouped, waived and lowered. */
  rule: z.string(),
  /** `fail`: the reward is wrong. `warn`: a weakness of this task. `info` flags nothing. */
  severity: z.enum(["fail", "warn", "info"]),
  /** Unset, it is that of the rule, in kinds.ts. */
  kind: z.enum(FINDING_KINDS).optional(),
  message: z.string(),
  /** What to do about it. */
  fix: z.string(),
  action: optionalAction,
  /** Relative to the task's folder. */
  file: z.string().optional(),
  line: z.number().optional(),
  /** Raw proof, such as the end of a log. */
  evidence: z.string().optional(),
});

export type Finding = z.infer<typeof findingSchema>;
export type Severity = Finding["severity"];

export function findingFrom(failure: Failure, severity: Severity): Finding {
  const { code, message, remedy, action, file, line, detail } = failure;
  return { rule: code, severity, message, fix: remedy, action, file, line, evidence: detail };
}

/** Applies the workspace's `[rules]`. A failure cannot be lowered: the reward is shown to be wrong. */
export function applyRuleLevels<T extends Finding>(
  findings: T[],
  levels: Record<string, "info" | "off">,
): T[] {
  return findings.flatMap((finding) => {
    const level = finding.severity === "fail" ? undefined : levels[finding.rule];
    if (level === "off") return [];
    return level === "info" ? [{ ...finding, severity: level }] : [finding];
  });
}
