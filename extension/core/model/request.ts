// The body of a request to an OpenAI-compatible server, less what that server has refused.
import type { Message, ModelRequest, ReasoningState } from "./model";
import { STATE_FIELDS } from "./reasoning";
import { toWireMessage } from "./wire";

/** Parameters whose loss changes the replies. */
const SAMPLING = ["temperature", "reasoning_effort"] as const;
/** What a request can do without. `max_tokens` gives way to its newer name. */
const OPTIONAL = ["stream_options", "stream", "max_tokens", ...SAMPLING, ...STATE_FIELDS];

export function bodyOf(
  model: string,
  { messages, tools = [], temperature, maxTokens, reasoningEffort, extraBody }: ModelRequest,
  refused: ReadonlySet<string>,
): Record<string, unknown> {
  const body: Record<string, unknown> = {
    model,
    messages: wireMessages(messages, refused),
    tools: tools.length ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    temperature,
    max_tokens: maxTokens,
    reasoning_effort: reasoningEffort,
    // Streaming keeps a long reply from tripping the idle limits of proxies.
    stream: true,
    ...extraBody,
  };
  // Servers refuse options for tools in a request that has none.
  if (!tools.length) body.tool_choice = body.parallel_tool_calls = undefined;
  if (refused.has("max_tokens")) body.max_completion_tokens ??= body.max_tokens;
  if (body.stream && !refused.has("stream")) body.stream_options = { include_usage: true };
  // OpenRouter's parameter `reasoning` is not the field of a message that has the same name.
  const isKept = (name: string): boolean => !refused.has(name) || name === "reasoning";
  return Object.fromEntries(Object.entries(body).filter(([name]) => isKept(name)));
}

function wireMessages(messages: Message[], refused: ReadonlySet<string>): object[] {
  const allowed = (state: ReasoningState = {}): ReasoningState =>
    Object.fromEntries(Object.entries(state).filter(([name]) => !refused.has(name)));
  // DeepSeek wants the field in every turn, even one in which the model did not think.
  const blank = stateNames(messages).includes("reasoning_content") && { reasoning_content: "" };
  return messages.map((message) => {
    if (message.role !== "assistant") return toWireMessage(message);
    const toolCalls = message.toolCalls?.map((call) => ({ ...call, state: allowed(call.state) }));
    return toWireMessage({ ...message, toolCalls, state: allowed({ ...blank, ...message.state }) });
  });
}

function stateNames(messages: Message[]): string[] {
  return messages
    .flatMap((message) =>
      message.role === "assistant" ? [message, ...(message.toolCalls ?? [])] : [],
    )
    .flatMap(({ state = {} }) => Object.keys(state));
}

/** The optional fields that a request has, before any is refused. */
function optionalFields(request: ModelRequest): string[] {
  const [body, states] = [bodyOf("", request, new Set()), stateNames(request.messages)];
  const isState = (name: string): boolean => STATE_FIELDS.some((field) => field === name);
  return OPTIONAL.filter((name) =>
    isState(name) ? states.includes(name) : body[name] !== undefined,
  );
}

/** A field that is still sent, and that an error's text names. */
export function fieldNamedIn(
  text: string,
  request: ModelRequest,
  refused: ReadonlySet<string>,
): string | undefined {
  const words = text.split(/\W+/);
  return optionalFields(request).find((name) => !refused.has(name) && words.includes(name));
}

/** What a user should know was left out of a request. */
export function droppedFields(request: ModelRequest, refused: ReadonlySet<string>): string[] {
  const sent = optionalFields(request);
  return [...SAMPLING, ...STATE_FIELDS].filter((name) => refused.has(name) && sent.includes(name));
}
