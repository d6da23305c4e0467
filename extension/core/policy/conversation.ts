import type { Message, ModelReply, Usage } from "../model/model";
import { argumentsOf } from "./actions";

/** What an agent and its model have said since the instruction. It only grows. */
export class Conversation {
  readonly messages: Message[] = [];
  /** The skills that were chosen for its instruction. */
  advice: string | undefined;
  private promptTokens = 0;

  get hasReply(): boolean {
    return this.messages.some(({ role }) => role === "assistant");
  }

  answer(content: string, toolCallId?: string): void {
    this.messages.push(
      toolCallId ? { role: "tool", content, toolCallId } : { role: "user", content },
    );
  }

  add({ text, toolCalls, state }: ModelReply): void {
    this.messages.push({
      role: "assistant",
      // Some servers refuse a history that holds an empty turn, or arguments that are not JSON.
      content: text || (toolCalls.length ? "" : "[empty reply]"),
      toolCalls: toolCalls.map((call) => (argumentsOf(call) ? call : { ...call, arguments: "{}" })),
      state,
    });
  }

  /** Takes the count for the messages so far, and warns if the server must have dropped some. */
  checkGrowth(usage: Usage | undefined): string | undefined {
    if (!usage) return undefined;
    const [before, now] = [this.promptTokens, usage.promptTokens];
    this.promptTokens = now;
    if (now > before || (now < before && this.mayHaveShedReasoning)) return undefined;
    const change = now < before ? `fell from ${before} to ${now}` : `stayed at ${now}`;
    return `The history grew, but its prompt tokens ${change}: the server seems to trim the prompt. Raise the server's context size setting.`;
  }

  /** Chat templates keep the reasoning behind tool calls only until the user speaks again. */
  private get mayHaveShedReasoning(): boolean {
    const hasReasoned = (message: Message): boolean =>
      message.role === "assistant" && !!message.state && !!message.toolCalls?.length;
    return this.messages.at(-1)?.role === "user" && this.messages.some(hasReasoned);
  }
}
