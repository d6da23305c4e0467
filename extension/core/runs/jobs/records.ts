// Our own data in Harbor's files. It lies under keys named `envwright`, which Harbor ignores.
import * as z from "zod";
import { remarksSchema, stepResultSchema } from "../../environment/grade";
import { policyIdentitySchema } from "../../policy/policy";
import type { Task } from "../../task/task";
import { failureSchema } from "../../errors/errors";
import type { Workspace } from "../../workspace/workspace";

export const RECORD_VERSION = 1;

export const VERIFIER_OUTPUT_FILE = "verifier/test-stdout.txt";

const version = z.literal(RECORD_VERSION);

/** Paths are relative to the workspace. */
export const taskRefSchema = z.object({ path: z.string(), name: z.string(), hash: z.string() });
const harnessRefSchema = z.object({ path: z.string(), name: z.string(), hash: z.string() });

/** Each is for one episode. When one runs out, the work is graded as it stands. */
const limitsSchema = z.object({
  maxSteps: z.number().optional(),
  stepTimeoutSec: z.number().optional(),
  /** Scales the time that a task gives its agent, as for a slow model. */
  agentTimeoutMultiplier: z.number().optional(),
  maxTimeSec: z.number().optional(),
  maxTokens: z.number().optional(),
  maxCostUsd: z.number().optional(),
});

/** In a job's config.json: all that is needed to resume it. */
export const jobPlanSchema = z.object({
  version,
  tasks: z.array(taskRefSchema),
  policy: policyIdentitySchema,
  harness: harnessRefSchema.optional(),
  /** For each task. In an adaptive job, the most. */
  trials: z.int().positive(),
  seed: z.number(),
  /** Takes the place of each trial's own seed, to repeat an earlier episode. */
  episodeSeed: z.number().optional(),
  limits: limitsSchema,
  /** Set in an adaptive job. */
  band: z.tuple([z.number(), z.number()]).optional(),
});

/** What a trial is a result of. In its config.json, its result.json and its trajectory. */
export const trialConfigSchema = z.object({
  version,
  task: taskRefSchema,
  policy: policyIdentitySchema,
  harness: harnessRefSchema.optional(),
  /** Counts the task's trials in the job, from 0. */
  index: z.number(),
  seed: z.number(),
  /** Trials that share this repeat each other, and count once in a rate. */
  draw: z.string().optional(),
  withSolution: z.boolean().optional(),
  startedAt: z.string(),
});

const endingSchema = z.enum([
  "submitted",
  "finished",
  "no-action",
  "context-full",
  "timeout",
  "max-steps",
  "max-time",
  "max-tokens",
  "max-cost",
  "broke-container",
  "error",
]);

export const outcomeSchema = z.object({
  /** Exactly one of `reward` and `failure` is set. */
  reward: z.number().nullable(),
  failure: failureSchema.optional(),
  ...remarksSchema.shape,
  /** The `reward_key` setting, where it chose the reward among several scores. */
  rewardKey: z.string().optional(),
  ending: endingSchema,
  steps: z.number(),
  promptTokens: z.number().nullable(),
  completionTokens: z.number().nullable(),
  costUsd: z.number().nullable(),
  seconds: z.number(),
});

/** One run of the tests, as a trajectory keeps it. */
export const gradingSchema = stepResultSchema.extend({
  /** The name of the step, in a multi-step task. */
  part: z.string().optional(),
});

export const actionSchema = z.record(z.string(), z.unknown());

/** Under `extra.envwright` of an ATIF step. */
export const stepExtraSchema = z.object({
  leg: z.number().optional(),
  /** What the policy asked for, before any harness. */
  asked: actionSchema.optional(),
  exitCode: z.number().nullable().optional(),
  /** Of the action, and of the policy's choosing it. */
  seconds: z.number().optional(),
  policySeconds: z.number().optional(),
  timedOut: z.boolean().optional(),
  droppedBytes: z.number().optional(),
  cutOff: z.boolean().optional(),
  /** On a model's first step. */
  systemPrompt: z.string().optional(),
  warnings: z.array(z.string()).optional(),
  harness: z
    .object({
      ran: actionSchema.nullable(),
      raw: z.object({ output: z.string(), exitCode: z.number().nullable() }).nullable(),
      interventions: z.array(
        z.object({
          layer: z.number(),
          kind: z.enum(["blocked", "changed-action", "changed-result", "changed-text"]),
          reason: z.string().optional(),
        }),
      ),
    })
    .optional(),
});

export type TaskRef = z.infer<typeof taskRefSchema>;
export type HarnessRef = z.infer<typeof harnessRefSchema>;
export type Limits = z.infer<typeof limitsSchema>;
export type JobPlan = z.infer<typeof jobPlanSchema>;
export type TrialConfig = z.infer<typeof trialConfigSchema>;
export type Ending = z.infer<typeof endingSchema>;
export type Outcome = z.infer<typeof outcomeSchema>;
export type Grading = z.infer<typeof gradingSchema>;
export type StepExtra = z.infer<typeof stepExtraSchema>;

export function taskRef(
  workspace: Workspace,
  { folder, name, hash }: Pick<Task, "folder" | "name" | "hash">,
): TaskRef {
  return { path: workspace.relative(folder), name, hash };
}

export const ENDINGS: Record<Ending, string> = {
  submitted: "submitted",
  finished: "had nothing more to do",
  "no-action": "gave no usable action three times in a row",
  "context-full": "context full",
  timeout: "ran out of the task's time",
  "max-steps": "ran out of steps",
  "max-time": "ran out of its time budget",
  "max-tokens": "ran out of its token budget",
  "max-cost": "ran out of its cost budget",
  "broke-container": "broke its container",
  error: "ended in an error",
};
