/** Fields that a server put beside a reply or a tool call, and wants back with it unchanged. */
export type ReasoningState = Record<string, unknown>;

export interface ToolCall {
  id: string;
  name: string;
  /** JSON, as the model wrote it. It may be broken. */
  arguments: string;
  state?: ReasoningState;
}

export type Message =
  | { role: "system" | "user"; content: string }
  | { role: "assistant"; content: string; toolCalls?: ToolCall[]; state?: ReasoningState }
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
  reasoningEffort?: string;
  /** Further fields for the body of an endpoint's request. */
  extraBody?: Record<string, unknown>;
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
  /** Servers insist on getting it back only in a conversation with tools. */
  state?: ReasoningState;
  /** The reply ended at its token limit. */
  cutOff: boolean;
  /** Unset when the model gave no count. That is "unknown", never zero. */
  usage?: Usage;
  /** Why the reply may not fit its request. */
  warning?: string;
}

/** For a caller on a clock, who must tell the model's time from its server's. */
export interface CallListener {
  /** The wait for a model begins. Whoever asks it says so: a player may wait for other things too. */
  onAsk(): void;
  /** A piece of the reply has come. */
  onOutput(): void;
  /** A try has failed after `failedMs`, and the next one starts in `waitMs`. */
  onRetry(failedMs: number, waitMs: number): void;
}

export interface Model {
  name: string;
  /** `recorded` replies are labelled wherever their results show. */
  kind: "endpoint" | "command" | "editor" | "recorded";
  /** Throws `context-full` when the prompt does not fit. */
  complete(
    request: ModelRequest,
    signal: AbortSignal,
    listener?: CallListener,
  ): Promise<ModelReply>;
}
