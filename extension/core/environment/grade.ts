import * as z from "zod";
import type { FileChange, SandboxFile } from "../sandbox/sandbox";
import type { Finding } from "../task/finding";
import type { Failure } from "../workspace/errors";

export const testResultSchema = z.object({
  name: z.string(),
  status: z.enum(["passed", "failed", "skipped"]),
  message: z.string().optional(),
});

export type TestResult = z.infer<typeof testResultSchema>;

/** The score under `reward`, and any other metrics beside it. */
export type Rewards = Record<string, number>;

/** One run of a task's tests. */
export interface LegGrade {
  task: string;
  /** The name of the part, in a multi-step task. */
  part?: string;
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
export type Grade = { legs: LegGrade[] } & (
  | { reward: number; rewards: Rewards; failure?: undefined }
  | { reward: null; rewards?: undefined; failure: Failure }
);
