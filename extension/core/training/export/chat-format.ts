// A conversation as one line of a training file.
import * as z from "zod";
import type { ToolCall } from "../../model/model";
import { toWireMessage } from "../../model/wire";
import { argumentsOf } from "../../policy/actions";
import type { AtifHead } from "../../runs/trajectory/atif";
import { type ChatMessage, toolsOf, untilLastReply } from "./conversation";

type Turn = Record<string, unknown> & { role: string };

const parameters = z.record(z.string(), z.unknown()).optional();
const functionSchema = z.looseObject({
  name: z.string(),
  description: z.string().nullish(),
  parameters,
  input_schema: parameters,
});

/** ATIF asks for OpenAI's form, but agents also write the bare function, or Anthropic's. */
const definitionsSchema = z.array(
  z.union([
    z.object({ function: functionSchema }).transform((tool) => tool.function),
    functionSchema,
  ]),
);

function toolsFor(messages: ChatMessage[], { extra, agent }: AtifHead): object[] | undefined {
  const tools = extra?.envwright
    ? toolsOf(messages)
    : definitionsSchema.safeParse(agent?.tool_definitions).data?.map((tool) => ({
        name: tool.name,
        description: tool.description ?? "",
        parameters: tool.parameters ?? tool.input_schema ?? { type: "object", properties: {} },
      }));
  return tools?.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined;
}

/** As OpenAI's API takes it, with a call's arguments as a string. */
export function forOpenAi(messages: ChatMessage[], head: AtifHead): object {
  return {
    messages: untilLastReply(messages).map((each) => ({
      ...toWireMessage(each),
      reasoning_content: each.reasoning,
    })),
    tools: toolsFor(messages, head),
  };
}

/** As the chat templates of Qwen, Llama and gpt-oss all take it. */
export function forTemplates(messages: ChatMessage[], head: AtifHead): object {
  const turns = messages.flatMap((message, index): Turn[] => {
    if (message.role === "tool") return [];
    if (message.role !== "assistant") return [{ role: message.role, content: message.content }];
    const { content, reasoning, toolCalls = [] } = message;
    if (!toolCalls.length) return [reply(content, reasoning)];
    // Llama refuses a second call in a message and gpt-oss drops it, so each gets its own turn.
    return toolCalls.flatMap((call, place) => {
      const turn = place ? reply("", undefined, call) : reply(content, reasoning, call);
      const answer = messages[index + 1 + place];
      if (answer?.role !== "tool") return [turn];
      return [turn, { role: "tool", tool_call_id: call.id, content: answer.content }];
    });
  });
  return { messages: untilLastReply(turns), tools: toolsFor(messages, head) };
}

function reply(content: string, reasoning: string | undefined, call?: ToolCall): Turn {
  return {
    role: "assistant",
    content,
    reasoning_content: reasoning || undefined,
    // This is gpt-oss's name for it. Before a call it has room for one text, and refuses two.
    thinking: (call && content ? undefined : reasoning) || undefined,
    tool_calls: call && [
      {
        id: call.id,
        type: "function",
        function: { name: call.name, arguments: argumentsOf(call) },
      },
    ],
  };
}
