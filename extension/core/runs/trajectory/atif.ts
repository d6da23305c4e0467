// The Agent Trajectory Interchange Format, as far as Envwright reads it. Unknown fields pass.
import * as z from "zod";
import { trialConfigSchema, gradingSchema, outcomeSchema, stepExtraSchema } from "../jobs/records";

export const WRITTEN_VERSION = "ATIF-v1.7";
export const KNOWN_VERSIONS = /^ATIF-v1\.[0-8]$/;

const text = z.string().nullish();
const amount = z.number().nonnegative().nullish();

const contentSchema = z.union([
  z.string(),
  z.array(
    z.looseObject({ type: z.string(), text, source: z.looseObject({ path: text }).nullish() }),
  ),
]);

const toolCallSchema = z.looseObject({
  tool_call_id: text,
  function_name: z.string(),
  arguments: z.record(z.string(), z.unknown()).nullish(),
});

const resultSchema = z.looseObject({
  source_call_id: text,
  content: contentSchema.nullish(),
  subagent_trajectory_ref: z
    .array(z.looseObject({ trajectory_id: text, trajectory_path: text, session_id: text }))
    .nullish(),
});

export const atifStepSchema = z.looseObject({
  step_id: z.int().nullish(),
  source: z.enum(["system", "user", "agent"]).nullish(),
  timestamp: text,
  message: contentSchema.nullish(),
  model_name: text,
  reasoning_content: text,
  tool_calls: z.array(toolCallSchema).nullish(),
  observation: z.looseObject({ results: z.array(resultSchema) }).nullish(),
  metrics: z
    .looseObject({
      prompt_tokens: amount,
      completion_tokens: amount,
      cached_tokens: amount,
      cost_usd: amount,
    })
    .nullish(),
  is_copied_context: z.boolean().nullish(),
  llm_call_count: amount,
  extra: z.looseObject({ envwright: stepExtraSchema.optional() }).nullish(),
});

/** All but the steps, which are read one by one so that a bad one spoils no other. */
export const atifHeadSchema = z.looseObject({
  schema_version: text,
  session_id: text,
  agent: z.looseObject({ name: text, version: text, model_name: text }).nullish(),
  notes: text,
  continued_trajectory_ref: text,
  final_metrics: z
    .looseObject({
      total_prompt_tokens: amount,
      total_completion_tokens: amount,
      total_cost_usd: amount,
    })
    .nullish(),
  extra: z
    .looseObject({
      envwright: trialConfigSchema
        .extend({ outcome: outcomeSchema.optional(), gradings: z.array(gradingSchema).optional() })
        .optional(),
    })
    .nullish(),
});

export type AtifStep = z.infer<typeof atifStepSchema>;
export type AtifHead = z.infer<typeof atifHeadSchema>;
export type AtifToolCall = z.infer<typeof toolCallSchema>;

/** Pictures and sound are named, never loaded. */
export function textOf(content: z.infer<typeof contentSchema> | null | undefined): string {
  if (!Array.isArray(content)) return content ?? "";
  return content
    .map((part) => part.text ?? `[${part.type}: ${part.source?.path ?? "no path"}]`)
    .join("\n");
}
