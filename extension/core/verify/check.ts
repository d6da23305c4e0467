import * as z from "zod";
import { testResultSchema } from "../environment/grade";
import { findingSchema } from "../task/finding";
import { type Failure, failureSchema } from "../errors/errors";
import type { Catches } from "./catches/record";
import { scenarioSchema } from "./experiment/scenario";

/** An entry in the registry. `Subject` is what the check is handed: a task or a harness. */
export interface Check<Subject> {
  name: string;
  /** Loaded late, so that reading a verdict does not load the checks. */
  load: () => Promise<{ check: (subject: Subject) => Promise<CheckReport> }>;
  /** The checks that must pass first. They run whether or not the user asked for them. */
  needs?: string[];
  /** Lets it run although a check that it needs has this failing finding. */
  runsDespite?: (needed: string, finding: CheckFinding) => boolean;
  /** Gold does not require it: leaving it out makes no verdict `partial`. Its findings still count. */
  isOptional?: boolean;
}

const assertionSchema = z.object({
  /** Of the test. Unset for a line of a plain script. */
  name: z.string().optional(),
  /** Relative to the task's folder. */
  file: z.string(),
  line: z.number().optional(),
});

export type Assertion = z.infer<typeof assertionSchema>;

export const checkFindingSchema = findingSchema.extend({
  /** The scenario in which it was found, for "Open a shell here". */
  scene: scenarioSchema.optional(),
  /** Shell that shows it, from the start of the scene's step. Unset, it is derived from the scene. */
  script: z.string().optional(),
  /** The test at fault, as assertion.ts finds it. Unlike `file`, it is no part of a waiver's id. */
  assertion: assertionSchema.optional(),
  /** Findings with the same text here are one defect, also across checks, and are shown as one. */
  defect: z.string().optional(),
  /** The files or the repository of the image that it is about, for a repair to move. */
  paths: z.array(z.string()).optional(),
  /** For an `exposed` one: the same for tasks whose graders have one template. */
  template: z.string().optional(),
});

export type CheckFinding = z.infer<typeof checkFindingSchema>;

/** How much wrong work the tests were given and refused, and how much right work they accepted. */
const triedSchema = z
  .object({ wrong: z.int(), caught: z.int(), fair: z.int(), accepted: z.int() })
  .partial();

export type Tried = z.infer<typeof triedSchema>;

/** What an audit's reader made of a task. Each text was found where it says; the links are its word. */
const linksSchema = z.object({
  /** `file` is an instruction, or the absolute path of a file in the container. */
  requirements: z.array(
    z.object({ id: z.string(), text: z.string(), file: z.string(), line: z.number() }),
  ),
  assertions: z.array(
    assertionSchema.extend({
      text: z.string(),
      /** The ids of the requirements that ask for it. */
      askedBy: z.array(z.string()),
      /** What it demands beyond them. */
      beyond: z.string().optional(),
    }),
  ),
});

export type Links = z.infer<typeof linksSchema>;

/** What a check found, before waivers and the workspace's rule levels. */
export const checkReportSchema = z.object({
  /** What was done and seen, whatever the findings. */
  summary: z.string(),
  findings: z.array(checkFindingSchema).default([]),
  /** Counts only work that was graded, and neither controls nor doing nothing. */
  tried: triedSchema.optional(),
  links: linksSchema.optional(),
  /** Why it could not be judged. */
  failure: failureSchema.optional(),
  isSkipped: z.boolean().optional(),
  /** The check whose result kept this one from running. */
  blockedBy: z.string().optional(),
  /** The winning rollout that stood in for an oracle. */
  rollout: z.string().optional(),
  /** Stands for the wins that there were, where none of them could. */
  unusableWins: z.string().optional(),
  logs: z.array(z.object({ name: z.string(), text: z.string() })).default([]),
  tests: z.array(testResultSchema).default([]),
});

export type CheckReport = z.infer<typeof checkReportSchema> & {
  /** Which tests refused which wrong work. Unset, that is not known. */
  catches?: Catches;
};
/** By the name of the check. */
export type Reports = Partial<Record<string, CheckReport>>;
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

export function skipped(summary: string, blockedBy?: string): CheckReport {
  return report(summary, { isSkipped: true, blockedBy });
}
