export interface ToolCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. It may be broken. */
  arguments: string;
}

export type Message =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; toolCalls?: ToolCall[] }
  | { role: "tool"; content: string; toolCallId: string };

export interface Tool {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Record<string, unknown>;
}

export interface ModelRequest {
  messages: Message[];
  tools?: Tool[];
  temperature?: number;
  maxTokens?: number;
}

export interface Usage {
  promptTokens: number;
  completionTokens: number;
  cachedTokens?: number;
}

export interface ModelReply {
  text: string;
  reasoning?: string;
  toolCalls: ToolCall[];
  /** The reply ended at its token limit. */
  cutOff: boolean;
  /** Unset when the model gave no count. That is "unknown", never zero. */
  usage?: Usage;
  /** Why the reply may not fit its request. */
  warning?: string;
}

export interface Model {
  name: string;
  /** `recorded` replies are labelled wherever their results show. */
  kind: "endpoint" | "command" | "editor" | "recorded";
  /** Throws `context-full` when the prompt does not fit. */
  complete(request: ModelRequest, signal: AbortSignal): Promise<ModelReply>;
}
