// What a model thinks before it answers: as text for a reader, and as state for its server.
import type { ModelReply, ReasoningState } from "./model";

const [OPENING, CLOSING] = [/^\s*<think>/, "</think>"];

/** Many chat templates put the opening tag in the prompt, so that a reply has only the closing one. */
export function splitThinking(reply: string): Pick<ModelReply, "text" | "reasoning"> {
  if (!reply.includes(CLOSING) && !OPENING.test(reply)) return { text: reply };
  const [thinking = "", ...rest] = reply.split(CLOSING);
  const reasoning = thinking.replace(OPENING, "").trim() || undefined;
  return { text: rest.join(CLOSING).trimStart(), reasoning };
}

/** The fields of a message that hold state. `extra_content` may also be on a tool call. */
export const STATE_FIELDS = [
  "reasoning_content",
  "reasoning_details",
  "reasoning",
  "extra_content",
] as const;

type Detail = Record<string, unknown>;

/** The part that OpenRouter streams in pieces, by the type of a block. Others come whole. */
const STREAMED_PART = new Map<unknown, string>([
  ["reasoning.text", "text"],
  ["reasoning.summary", "summary"],
]);

/** Gathers the state of one reply, under the names that its server gave it. */
export class StateBuilder {
  private content: string | undefined;
  private plain = "";
  private extra: unknown;
  private readonly details: Detail[] = [];

  /** Some servers send the same reasoning under both names. */
  get text(): string {
    return this.content || this.plain;
  }

  add(part: StatePart, isStreamed: boolean): void {
    // Even an empty one is kept: DeepSeek asks for the field.
    if (part.reasoning_content !== undefined) {
      this.content = (this.content ?? "") + part.reasoning_content;
    }
    this.plain += part.reasoning ?? "";
    this.extra = part.extra_content ?? this.extra;
    for (const detail of part.reasoning_details ?? []) {
      if (!isStreamed || !this.extendLast(detail)) this.details.push({ ...detail });
    }
  }

  /** A signature covers the text of a whole block, so its pieces cannot go back as they came. */
  private extendLast(piece: Detail): boolean {
    const [last, name] = [this.details.at(-1), STREAMED_PART.get(piece.type)];
    if (!last || !name || last.type !== piece.type || last.index !== piece.index) return false;
    if (last.signature && piece[name]) return false;
    const text = [last[name], piece[name]].filter((each) => typeof each === "string").join("");
    for (const [key, value] of Object.entries(piece)) if (value) last[key] = value;
    last[name] = text;
    return true;
  }

  build(): ReasoningState | undefined {
    const hasOther = !!this.content || this.details.length > 0;
    const state = {
      ...(this.content !== undefined && { reasoning_content: this.content }),
      ...(this.details.length > 0 && { reasoning_details: this.details }),
      ...(!hasOther && this.plain && { reasoning: this.plain }),
      ...(this.extra !== undefined && { extra_content: this.extra }),
    };
    return Object.keys(state).length ? state : undefined;
  }
}

interface StatePart {
  reasoning?: string;
  reasoning_content?: string;
  reasoning_details?: Detail[];
  extra_content?: unknown;
}
