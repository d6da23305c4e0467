import * as z from "zod";
import type { Checkpoint } from "../../environment/environment";
import { describeIssues, EnvwrightError } from "../../errors/errors";

export const innerCheckpointSchema = z.record(z.string(), z.unknown());

export function mismatchedCheckpoint(detail: string): EnvwrightError {
  return new EnvwrightError(
    "invalid-checkpoint",
    "This checkpoint was not saved by this harness.",
    "Restore it with the harness that saved it, or start the episode again.",
    { detail },
  );
}

export function readCheckpoint<T>(schema: z.ZodType<T>, checkpoint: Checkpoint): T {
  const parsed = schema.safeParse(checkpoint);
  if (parsed.success) return parsed.data;
  throw mismatchedCheckpoint(describeIssues(parsed.error));
}
