import type { ChatCompletionMessageParam } from "openai/resources/chat/completions";
import * as z from "zod";
import type { Message, ModelReply, ToolCall, Usage } from "./model";

export function toWireMessage(message: Message): ChatCompletionMessageParam {
  if (message.role === "tool") {
    return { role: "tool", content: message.content, tool_call_id: message.toolCallId };
  }
  if (message.role !== "assistant" || !message.toolCalls?.length) {
    return { role: message.role, content: message.content };
  }
  return {
    role: "assistant",
    content: message.content,
    tool_calls: message.toolCalls.map(({ id, name, arguments: json }) => ({
      id,
      type: "function",
      function: { name, arguments: json },
    })),
  };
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
  tool_calls: z
    .array(
      z.object({
        index: z.number().nullish(),
        id: optionalText,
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
      completion_tokens: tokens,
      prompt_tokens_details: z.object({ cached_tokens: tokens }).optional().catch(undefined),
    })
    .optional()
    .catch(undefined),
});

type Chunk = z.infer<typeof chunkSchema>;
type CallDelta = NonNullable<z.infer<typeof deltaSchema>["tool_calls"]>[number];

/** Puts a reply together from its chunks. */
export class ReplyBuilder {
  hasChoice = false;
  private finishReason: string | undefined;
  private text = "";
  private reasoning = "";
  private usage: Usage | undefined;
  private readonly calls: (ToolCall & { index?: number | null })[] = [];

  /** A stream that ends without either of these was broken off. */
  get isFinished(): boolean {
    return this.finishReason !== undefined || this.usage !== undefined;
  }

  add({ choices, usage }: Chunk): void {
    // No prompt is empty, so a count of zero stands for "not counted".
    if (usage?.prompt_tokens) {
      this.usage = {
        promptTokens: usage.prompt_tokens,
        completionTokens: usage.completion_tokens,
        cachedTokens: usage.prompt_tokens_details?.cached_tokens,
      };
    }
    const choice = choices?.[0];
    this.finishReason = choice?.finish_reason ?? this.finishReason;
    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;
    this.hasChoice = true;
    this.text += delta.content ?? delta.refusal ?? "";
    // Some servers send the same reasoning under both names.
    this.reasoning += delta.reasoning_content || delta.reasoning || "";
    for (const call of delta.tool_calls ?? []) this.addCall(call);
  }

  private addCall({ index, id, function: part }: CallDelta): void {
    let call = this.calls.findLast((known) => known.index === index);
    const isAnother = id ? id !== call?.id : typeof index !== "number" && !!part?.name;
    if (!call || isAnother) {
      call = { index, id: id ?? "", name: "", arguments: "" };
      this.calls.push(call);
    }
    const json = part?.arguments ?? "";
    call.name ||= part?.name ?? "";
    call.arguments += typeof json === "string" ? json : JSON.stringify(json);
  }

  build(clean: (text: string) => string): ModelReply {
    const inline = /^\s*<think>([\s\S]*?)(?:<\/think>\s*|$)/.exec(this.text);
    const reasoning = this.reasoning || inline?.[1]?.trim();
    return {
      text: clean(this.text.slice(inline?.[0].length)),
      reasoning: reasoning ? clean(reasoning) : undefined,
      toolCalls: this.calls.map((call, place) => ({
        id: clean(call.id) || `call_${place}`,
        name: clean(call.name),
        arguments: clean(call.arguments),
      })),
      cutOff: this.finishReason === "length",
      usage: this.usage,
    };
  }
}
