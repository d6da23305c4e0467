// An ATIF trajectory as the conversation that its model had.
import type { Message, Tool } from "../../model/model";
import { SUBMIT_LINE, TOOLS } from "../../policy/actions";
import { structuredDialect } from "../../policy/structured";
import { type AtifStep, textOf } from "../../runs/atif";
import { isTable } from "../../workspace/toml";

export type ChatMessage = Message & { reasoning?: string };

/** Several, where the agent's context was replaced on the way: no model saw across that. */
export function conversationsOf(steps: AtifStep[]): ChatMessage[][] {
  const system = steps.map((step) => step.extra?.envwright?.systemPrompt).find(Boolean);
  // A model that was asked for text made no tool calls, though ATIF records its commands as such.
  const isText = SUBMIT_LINE.test(system?.split("\n").at(-1) ?? "");
  let messages: ChatMessage[] = system ? [{ role: "system", content: system }] : [];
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
  // What follows the last reply teaches nothing, and many trainers refuse it.
  return conversations
    .map((each) => each.slice(0, each.findLastIndex(({ role }) => role === "assistant") + 1))
    .filter((each) => each.length);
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
  return isStructured ? structuredDialect({ type: "object" }).tools : TOOLS;
}
