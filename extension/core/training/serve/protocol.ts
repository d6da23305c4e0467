// OpenEnv's messages, as far as a server needs them.
import * as z from "zod";
import { remarksSchema } from "../../environment/grade";
import { formatCause } from "../../runs/wording";
import type { Cause } from "../../errors/causes";
import { describeIssues, failureSchema, type Failure, toFailure } from "../../errors/errors";

export type ErrorCode =
  | "INVALID_JSON"
  | "UNKNOWN_TYPE"
  | "VALIDATION_ERROR"
  | "EXECUTION_ERROR"
  | "CAPACITY_REACHED"
  | "SESSION_ERROR";

export const resetSchema = z.object({
  seed: z.int().nonnegative().nullish().describe("The same seed gives the same task and chances."),
  episode_id: z.string().max(255).nullish(),
  task: z.string().nullish().describe("The name or path of the task to play."),
  lineage: z.string().nullish().describe("With a schedule: the root of the lineage to draw from."),
});

export const terminalActionSchema = z
  .object({
    command: z.string().nullish().describe("A shell command."),
    submit: z.boolean().nullish().describe("Ends the current task, and has it graded."),
  })
  .refine(
    ({ command, submit }) => submit === true || typeof command === "string",
    'an action is {"command": "…"} or {"submit": true}',
  );

export const observationSchema = z.object({
  output: z.string().describe("The instruction at first, and then the answer to each action."),
  exit_code: z.int().nullable().describe("Null when no command ran."),
  task: z.string(),
  leg: z.int().describe("Goes up when the output is the instruction of a further task or step."),
  ending: z.string().optional().describe("Why the episode is over."),
  metadata: remarksSchema
    // A loss's `detail` stays behind: it may hold the verifier's output.
    .extend({ loss: failureSchema.pick({ code: true, cause: true, message: true }).optional() })
    .optional()
    .describe("A cheat, a doubt or a loss. It tells of the tests, so keep it from the policy."),
});

export const stateSchema = z.object({
  episode_id: z.string().nullable(),
  step_count: z.int(),
  task: z.string().nullable(),
  done: z.boolean(),
  trial: z.string().nullable().describe("The folder in which the episode is recorded."),
});

export type ResetRequest = z.infer<typeof resetSchema>;
export type State = z.infer<typeof stateSchema>;

export interface Result {
  observation: z.infer<typeof observationSchema>;
  reward: number | null;
  done: boolean;
}

export const NO_EPISODE: State = {
  episode_id: null,
  step_count: 0,
  task: null,
  done: false,
  trial: null,
};

export class ProtocolError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function readRequest<T>(schema: z.ZodType<T>, data: unknown): T {
  const parsed = schema.safeParse(data);
  if (parsed.success) return parsed.data;
  throw new ProtocolError("VALIDATION_ERROR", `${describeIssues(parsed.error)}.`);
}

export function parseMessage(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new ProtocolError("INVALID_JSON", "The message is not valid JSON.");
  }
}

interface ErrorData {
  code: ErrorCode;
  message: string;
  cause?: Failure["code"];
  /** Whose doing it is, where the error ended an episode. */
  caused_by?: Cause;
}

/** A failure's `detail` stays behind: it may hold the verifier's output. */
export function errorData(error: unknown): ErrorData {
  if (error instanceof ProtocolError) return { code: error.code, message: error.message };
  const failure = toFailure(error);
  // OpenEnv's Python client passes on only the message and the code.
  const whose = failure.cause ? ` This is an error ${formatCause(failure)}.` : "";
  return {
    code: "EXECUTION_ERROR",
    message: `${failure.message} ${failure.remedy}${whose}`,
    cause: failure.code,
    caused_by: failure.cause,
  };
}
