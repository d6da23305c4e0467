import type { Transition } from "../environment/environment";
import { CONTEXT_FULL, hasCode, NO_TOOL_CALLS } from "../model/faults";
import type { Message, Model, ModelReply, Usage } from "../model/model";
import type { AgentSettings, Price } from "../workspace/settings";
import { argumentsOf, type Dialect, type Format, type Reading, SHELL } from "./actions";
import type { Move, Player, Policy, PolicyIdentity, Thought, Turn } from "./policy";
import { skillsPrompt } from "./retrieve";
import type { Skill } from "./skills";
import { structuredDialect } from "./structured";

/** A model that misses this often in a row has nothing more to give. */
const MOST_MISSES = 3;

export interface AgentOptions extends Omit<AgentSettings, "system_prompt_file"> {
  /** The best of them for the task join the system prompt. */
  skills?: Skill[];
  price?: Price;
}

export function agentPolicy(identity: PolicyIdentity, model: Model, options: AgentOptions): Policy {
  return {
    identity,
    needsSolution: false,
    price: options.price,
    start: () => new Agent(model, options),
  };
}

export function costOf(usage: Usage, price: Price): number {
  const cached = Math.min(usage.cachedTokens ?? 0, usage.promptTokens);
  const input =
    (usage.promptTokens - cached) * price.input + cached * (price.cached ?? price.input);
  return (input + usage.completionTokens * price.output) / 1e6;
}

/** One action that a reply asks for. With an id, it is a tool call and needs an answer by that id. */
interface Request {
  id?: string;
  reading: Reading;
}

class Agent implements Player {
  private readonly history: Message[] = [];
  private format: Format;
  private dialect: Dialect = SHELL;
  private advice: string | undefined;
  private current: Request | undefined;
  private waiting: Request[] = [];
  private leg = 0;
  private misses = 0;
  private lastPromptTokens = 0;
  private lastWarning: string | undefined;

  constructor(
    private readonly model: Model,
    private readonly options: AgentOptions,
  ) {
    this.format = options.format === "text" ? "text" : "tools";
  }

  private systemPrompt(): string {
    const { system_prompt: own = this.dialect.systemPrompt, skills = [] } = this.options;
    this.advice ??= skillsPrompt(skills, this.history[0]?.content ?? "");
    return [own.trim(), this.advice, this.dialect.rules[this.format]].filter(Boolean).join("\n\n");
  }

  present({ output, exitCode }: Transition): string {
    if (!exitCode) return output || (exitCode === 0 ? "[no output]" : "");
    return `${output}${output && !output.endsWith("\n") ? "\n" : ""}[exit status ${exitCode}]`;
  }

  async next(turn: Turn, signal: AbortSignal): Promise<Move> {
    this.hear(turn);
    let thought: Thought | undefined;
    if (!this.waiting.length) {
      if (this.misses >= MOST_MISSES) return { type: "stop", reason: "no-action" };
      try {
        thought = this.take(await this.ask(signal));
      } catch (error) {
        if (!hasCode(error, CONTEXT_FULL)) throw error;
        const { message, remedy } = error.failure;
        return { type: "stop", reason: "context-full", note: `${message} ${remedy}` };
      }
    }
    this.current = this.waiting.shift();
    const reading = this.current?.reading ?? { problem: "" };
    if ("action" in reading) return { type: "act", action: reading.action, thought };
    const problem = thought?.cutOff
      ? "Reply cut off at its token limit. Be shorter."
      : reading.problem;
    const feedback = `${problem} Nothing was run.\n\n${this.dialect.rules[this.format]}`;
    return { type: "miss", feedback, thought };
  }

  private hear({ shown, state }: Turn): void {
    this.dialect = state.actionSchema ? structuredDialect(state.actionSchema) : SHELL;
    this.answer(this.current, shown);
    this.current = undefined;
    if (state.leg === this.leg) return;
    this.leg = state.leg;
    for (const request of this.waiting.splice(0)) {
      this.answer(request, "Not run: a new task has begun.");
    }
  }

  private answer(request: Request | undefined, content: string): void {
    this.history.push(
      request?.id ? { role: "tool", content, toolCallId: request.id } : { role: "user", content },
    );
  }

  private async ask(signal: AbortSignal): Promise<ModelReply> {
    try {
      return await this.model.complete(
        {
          messages: [{ role: "system", content: this.systemPrompt() }, ...this.history],
          tools: this.format === "tools" ? this.dialect.tools : undefined,
          temperature: this.options.temperature,
          maxTokens: this.options.max_reply_tokens,
        },
        signal,
      );
    } catch (error) {
      const mayTurnToText = this.format === "tools" && this.options.format !== "tools";
      if (!mayTurnToText || !hasCode(error, NO_TOOL_CALLS)) throw error;
      this.format = "text";
      return this.ask(signal);
    }
  }

  private take(reply: ModelReply): Thought {
    const { text, reasoning, toolCalls, usage, cutOff } = reply;
    const isFirst = !this.history.some(({ role }) => role === "assistant");
    this.history.push({
      role: "assistant",
      // Some servers refuse a history that holds an empty turn, or arguments that are not JSON.
      content: text || (toolCalls.length ? "" : "[empty reply]"),
      toolCalls: toolCalls.map((call) => (argumentsOf(call) ? call : { ...call, arguments: "{}" })),
    });
    this.waiting = toolCalls.length
      ? toolCalls.map((call) => ({ id: call.id, reading: this.dialect.readToolCall(call) }))
      : [{ reading: this.dialect.readReplyText(text, this.format) }];
    this.misses = this.waiting.some(({ reading }) => "action" in reading) ? 0 : this.misses + 1;

    const { price } = this.options;
    const costUsd = usage && price && costOf(usage, price);
    const systemPrompt = isFirst ? this.systemPrompt() : undefined;
    const warnings = this.checkGrowth(usage);
    if (reply.warning && reply.warning !== this.lastWarning) warnings.push(reply.warning);
    this.lastWarning = reply.warning;
    return { message: text, reasoning, usage, costUsd, cutOff, systemPrompt, warnings };
  }

  /** The history only grows, so a count that falls means that the server dropped some of it. */
  private checkGrowth(usage: Usage | undefined): string[] {
    if (!usage) return [];
    const before = this.lastPromptTokens;
    this.lastPromptTokens = usage.promptTokens;
    if (usage.promptTokens >= before) return [];
    return [
      `The history grew, but its prompt tokens fell from ${before} to ${usage.promptTokens}: the server seems to trim the prompt. Raise the server's context size setting.`,
    ];
  }
}
