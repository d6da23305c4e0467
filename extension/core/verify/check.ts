import * as z from "zod";
import { testResultSchema } from "../environment/grade";
import { findingSchema } from "../task/finding";
import { EnvwrightError, type Failure, failureSchema } from "../errors/errors";
import { sceneSchema } from "./experiment/scene-schema";

export const CHECK_NAMES = [
  "static",
  "build",
  "oracle",
  "nop",
  "repeat",
  "mutants",
  "leak",
  "tamper",
] as const;

export type CheckName = (typeof CHECK_NAMES)[number];

export const QUICK_CHECKS: CheckName[] = ["static", "build", "oracle", "nop"];

export function parseCheckNames(names: string[]): CheckName[] {
  const unknown = names.find((name) => !CHECK_NAMES.some((known) => known === name));
  if (unknown === undefined && names.length) {
    return CHECK_NAMES.filter((name) => names.includes(name));
  }
  throw new EnvwrightError(
    "unknown-check",
    unknown === undefined ? "No check is named." : `There is no check "${unknown}".`,
    `Choose from: ${CHECK_NAMES.join(", ")}.`,
  );
}

const checkFindingSchema = findingSchema.extend({
  /** The state in which it was found, for "Open a shell here". */
  scene: sceneSchema.optional(),
});

export type CheckFinding = z.infer<typeof checkFindingSchema>;

/** What a check found, before waivers and the workspace's rule levels. */
export const checkReportSchema = z.object({
  /** What was done and seen, whatever the findings. */
  summary: z.string(),
  findings: z.array(checkFindingSchema).default([]),
  /** Why it could not be judged. */
  failure: failureSchema.optional(),
  isSkipped: z.boolean().optional(),
  /** The check whose result kept this one from running. */
  blockedBy: z.enum(CHECK_NAMES).optional(),
  logs: z.array(z.object({ name: z.string(), text: z.string() })).default([]),
  tests: z.array(testResultSchema).default([]),
});

export type CheckReport = z.infer<typeof checkReportSchema>;
export type Log = CheckReport["logs"][number];

const LOG_CHARACTERS = 16_000;

export function report(summary: string, details: Partial<CheckReport> = {}): CheckReport {
  const logs = (details.logs ?? [])
    .filter(({ text }) => text.trim())
    .map(({ name, text }) => ({
      name,
      text: text.length > LOG_CHARACTERS ? `…${text.slice(-LOG_CHARACTERS)}` : text,
    }));
  return { summary, findings: [], tests: [], ...details, logs };
}

export function couldNotJudge(failure: Failure, details: Partial<CheckReport> = {}): CheckReport {
  return report(failure.message, { ...details, failure });
}

export function skipped(summary: string, blockedBy?: CheckName): CheckReport {
  return report(summary, { isSkipped: true, blockedBy });
}
