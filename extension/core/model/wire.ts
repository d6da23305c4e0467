// Messages and replies, in the JSON of OpenAI-compatible servers.
import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import * as z from "zod";
import type { Message, ModelReply, ToolCall, Usage } from "./model";
import { splitThinking, StateBuilder } from "./reasoning";

/** The server gave up on the reply. SGLang and vLLM, OpenRouter, DeepSeek and Z.ai, in that order. */
const BROKEN_OFF = ["abort", "error", "aborted", "insufficient_system_resource", "network_error"];
const OUT_OF_TOKENS = ["length", "model_length", "model_context_window_exceeded"];

export function toWireMessage(message: Message): ChatCompletionMessageParam {
  if (message.role === "tool") {
    return { role: "tool", content: message.content, tool_call_id: message.toolCallId };
  }
  if (message.role !== "assistant") return { role: message.role, content: message.content };
  const calls = message.toolCalls?.map(({ id, name, arguments: json, state }) => ({
    id,
    type: "function" as const,
    function: { name, arguments: json },
    ...state,
  }));
  const { role, content, state } = message;
  return { role, content, ...(calls?.length ? { tool_calls: calls } : {}), ...state };
}

const optionalText = z.string().optional().catch(undefined);
const tokens = z.number().nonnegative();

const deltaSchema = z.object({
  content: z
    .union([
      z.string(),
      z
        .array(z.object({ text: optionalText }))
        .transform((parts) => parts.map((part) => part.text ?? "").join("")),
    ])
    .nullish(),
  refusal: optionalText,
  reasoning: optionalText,
  reasoning_content: optionalText,
  reasoning_details: z.array(z.record(z.string(), z.unknown())).optional().catch(undefined),
  extra_content: z.unknown().optional(),
  tool_calls: z
    .array(
      z.object({
        index: z.number().nullish(),
        id: optionalText,
        extra_content: z.unknown().optional(),
        function: z.object({ name: optionalText, arguments: z.unknown().optional() }).nullish(),
      }),
    )
    .nullish(),
});

/** A whole completion, or one chunk of a stream. Compatible servers leave out much. */
export const chunkSchema = z.object({
  choices: z
    .array(
      z.object({
        message: deltaSchema.nullish(),
        delta: deltaSchema.nullish(),
        finish_reason: optionalText,
      }),
    )
    .nullish(),
  usage: z
    .object({
      prompt_tokens: tokens,
      completion_tokens: tokens.nullish(),
      total_tokens: tokens.optional().catch(undefined),
      prompt_tokens_details: z.object({ cached_tokens: tokens }).optional().catch(undefined),
    })
    .refine((usage) => (usage.completion_tokens ?? usage.total_tokens) !== undefined)
    .optional()
    .catch(undefined),
});

export type Chunk = z.infer<typeof chunkSchema>;
type CallDelta = NonNullable<z.infer<typeof deltaSchema>["tool_calls"]>[number];

/** Puts a reply together from its chunks. */
export class ReplyBuilder {
  hasChoice = false;
  private finishReason: string | undefined;
  private text = "";
  private readonly state = new StateBuilder();
  private usage: Usage | undefined;
  private readonly calls: (ToolCall & { index?: number | null })[] = [];

  /** A stream that ends without either of these was broken off. */
  get isFinished(): boolean {
    return this.finishReason !== undefined || this.usage !== undefined;
  }

  /** The finish reason, if it says that what came is no reply of the model. */
  get brokenOffBy(): string | undefined {
    return BROKEN_OFF.find((reason) => reason === this.finishReason?.toLowerCase());
  }

  /** Tells whether the chunk held any of the reply, and did not merely keep the line open. */
  add({ choices, usage }: Chunk): boolean {
    // No prompt is empty, so a count of zero stands for "not counted".
    if (usage?.prompt_tokens) {
      this.usage = {
        promptTokens: usage.prompt_tokens,
        // Gemini and xAI count thinking, which is billed as output, only in the total.
        completionTokens: Math.max(
          usage.completion_tokens ?? 0,
          (usage.total_tokens ?? 0) - usage.prompt_tokens,
        ),
        cachedTokens: usage.prompt_tokens_details?.cached_tokens,
      };
    }
    const choice = choices?.[0];
    this.finishReason = choice?.finish_reason || this.finishReason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return false;
    this.hasChoice = true;
    this.text += delta.content ?? delta.refusal ?? "";
    this.state.add(delta, !!choice?.delta);
    for (const call of delta.tool_calls ?? []) this.addCall(call);
    const { content, reasoning, reasoning_content, reasoning_details, tool_calls } = delta;
    const parts = [content, reasoning, reasoning_content, reasoning_details, tool_calls];
    return parts.some((part) => part?.length);
  }

  private addCall({ index, id, function: part, extra_content }: CallDelta): void {
    let call = this.calls.findLast((known) => known.index === index);
    const isAnother = id ? id !== call?.id : typeof index !== "number" && !!part?.name;
    if (!call || isAnother) {
      call = { index, id: id ?? "", name: "", arguments: "" };
      this.calls.push(call);
    }
    const json = part?.arguments ?? "";
    call.name ||= part?.name ?? "";
    call.arguments += typeof json === "string" ? json : JSON.stringify(json);
    if (extra_content) call.state = { extra_content };
  }

  build(): ModelReply {
    const { text, reasoning: inline } = splitThinking(this.text);
    const thoughts = new Set([this.state.text, inline].filter(Boolean));
    return {
      text,
      reasoning: [...thoughts].join("\n\n") || undefined,
      toolCalls: this.calls.map(({ id, name, arguments: json, state }, place) => ({
        id: id || `call_${place}`,
        name,
        arguments: json,
        state,
      })),
      state: this.state.build(),
      cutOff: OUT_OF_TOKENS.includes(this.finishReason ?? ""),
      usage: this.usage,
    };
  }
}
