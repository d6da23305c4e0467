// An ATIF trajectory as the conversation that its model had.
import type { Message, Tool } from "../../model/model";
import { SUBMIT_LINE, TOOLS } from "../../policy/actions";
import { structuredProtocol } from "../../policy/structured";
import { type AtifStep, textOf } from "../../runs/trajectory/atif";
import { isTable } from "../../files/toml";

export type ChatMessage = Message & { reasoning?: string };

/**
 * Several, where the agent began anew on the way, as for each step of a task, or its context was
 * replaced: no model saw across that.
 */
export function conversationsOf(steps: AtifStep[]): ChatMessage[][] {
  let isText = false;
  let messages: ChatMessage[] = [];
  const conversations = [messages];
  /** The last reply, if further steps of ours may be further calls of it. */
  let open: Extract<ChatMessage, { role: "assistant" }> | undefined;

  for (const step of steps.filter((each) => !each.is_copied_context)) {
    const [content, results] = [textOf(step.message), step.observation?.results ?? []];
    const isOurs = step.extra?.envwright !== undefined;
    const asUser = (): ChatMessage[] =>
      results.map((result) => ({ role: "user", content: textOf(result.content) }));
    if (step.source === "user") {
      messages.push({ role: "user", content });
    } else if (step.source !== "agent") {
      if (replacesContext(step)) conversations.push((messages = []));
      // Our own notes were never shown to the model.
      else if (!isOurs && !messages.length) messages.push({ role: "system", content });
      messages.push(...asUser());
    } else {
      const system = step.extra?.envwright?.systemPrompt;
      if (system) {
        // A later instruction is recorded as the answer to the submit before it.
        const instruction = messages
          .slice(-1)
          .map((last) => ({ role: "user" as const, content: last.content }));
        conversations.push((messages = [{ role: "system", content: system }, ...instruction]));
        // A model that was asked for text made no tool calls, though ATIF records its commands as such.
        isText = SUBMIT_LINE.test(system.split("\n").at(-1) ?? "");
      }
      const toolCalls = (isText ? [] : (step.tool_calls ?? [])).map((call, index) => ({
        id: call.tool_call_id ?? `call_${step.step_id ?? 0}_${index}`,
        name: call.function_name,
        arguments: JSON.stringify(call.arguments ?? {}),
      }));
      if (open && isOurs && !step.llm_call_count) {
        open.toolCalls?.push(...toolCalls);
      } else {
        const reasoning = step.reasoning_content ?? undefined;
        const reply = { role: "assistant" as const, content, reasoning, toolCalls };
        messages.push(reply);
        open = step.llm_call_count ? reply : undefined;
      }
      const answers = toolCalls.map(({ id }, index): ChatMessage => {
        const isLast = index === toolCalls.length - 1;
        const own = results.filter(({ source_call_id: call }) => (call ? call === id : isLast));
        const text = own.map((result) => textOf(result.content)).join("\n");
        return { role: "tool", toolCallId: id, content: text };
      });
      messages.push(...(toolCalls.length ? answers : asUser()));
    }
  }
  return conversations.filter((each) => each.some(({ role }) => role === "assistant"));
}

/** What follows the last reply teaches nothing, and many trainers refuse it. */
export function untilLastReply<T extends { role: string }>(messages: T[]): T[] {
  return messages.slice(0, messages.findLastIndex(({ role }) => role === "assistant") + 1);
}

function replacesContext({ extra }: AtifStep): boolean {
  const management = extra?.context_management;
  return isTable(management) && management.boundary === "replace";
}

/** The tools of Envwright's own agent, for a conversation that calls them. */
export function toolsOf(messages: ChatMessage[]): Tool[] | undefined {
  const calls = messages.flatMap((each) => (each.role === "assistant" && each.toolCalls) || []);
  if (!calls.length) return undefined;
  const isStructured = calls.some(({ name }) => name === "act");
  return isStructured ? structuredProtocol({ type: "object" }).tools : TOOLS;
}
