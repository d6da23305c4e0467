import * as z from "zod";
import type { FileChange, SandboxFile } from "../sandbox/sandbox";
import { type Finding, findingSchema } from "../task/finding";
import { type Failure, failureSchema } from "../errors/errors";

export const testResultSchema = z.object({
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().optional(),
});

export type TestResult = z.infer<typeof testResultSchema>;

/** The score under `reward`, and any other metrics beside it. */
export type Rewards = Record<string, number>;

const suspicionSchema = z.object({
  /** One sentence on what the work did. */
  message: z.string(),
  /** One line for each file or process, and for each experiment. */
  evidence: z.array(z.string()),
});

/** What qualifies a reward: a cheat, a suspected cheat, or a loss that the agent caused. */
export const remarksSchema = z.object({
  /** The work scored by interfering with the tests, so its reward is 0. */
  cheat: suspicionSchema.extend({ testsReward: z.number() }).optional(),
  /** The work may have interfered, but no experiment could tell. It keeps its reward. */
  doubt: suspicionSchema.optional(),
  /** The work kept the tests from giving a reward, so its reward is 0. The cause is `agent`. */
  loss: failureSchema.optional(),
});

export type Remarks = z.infer<typeof remarksSchema>;

/** The fields of a `StepGrade` that every stored form of it has. */
export const stepResultSchema = z.object({
  task: z.string(),
  rewards: z.record(z.string(), z.number()).optional(),
  failure: failureSchema.optional(),
  ...remarksSchema.shape,
  exitCode: z.number().nullable(),
  output: z.string(),
  tests: z.array(testResultSchema),
  agentTimedOut: z.boolean(),
  flags: z.array(findingSchema),
  changes: z
    .array(z.object({ path: z.string(), kind: z.enum(["added", "modified", "deleted"]) }))
    .optional(),
});

/** One run of a task's tests. */
export interface StepGrade extends Remarks {
  task: string;
  /** The name of the step, in a multi-step task. */
  stepName?: string;
  /** Exactly one of `rewards` and `failure` is set. */
  rewards?: Rewards;
  failure?: Failure;
  /** Of test.sh. Null when it timed out or never ran. */
  exitCode: number | null;
  output: string;
  /** Empty when the runner names no tests. */
  tests: TestResult[];
  agentTimedOut: boolean;
  /** What the reward does not say, such as a planted reward or tests that did not run. */
  flags: Finding[];
  /** The contents of /logs/verifier, with paths relative to it. */
  verifierFiles: SandboxFile[];
  /** With paths as Harbor lays them out below a trial's `artifacts` folder. */
  artifacts: SandboxFile[];
  /** What the agent changed, if the environment was asked to track that. */
  changes?: FileChange[];
}

/** An error is not a zero: there is a reward or a failure, never both. */
export type Grade = Remarks & { stepGrades: StepGrade[] } & (
    | { reward: number; rewards: Rewards; failure?: undefined }
    | { reward: null; rewards?: undefined; failure: Failure }
  );
