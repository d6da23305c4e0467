import type { Transition } from "../environment/environment";
import { CONTEXT_FULL, hasCode, NO_TOOL_CALLS, NOT_RECORDED } from "../model/faults";
import type { CallListener, Model, ModelReply, Usage } from "../model/model";
import type { AgentSettings, Price } from "../workspace/settings";
import { type ActionProtocol, type Format, type ParsedAction, SHELL } from "./actions";
import { Conversation } from "./conversation";
import type { Move, Player, Policy, PolicyIdentity, ModelCall, Turn } from "./policy";
import { skillsPrompt } from "./retrieve";
import type { Skill } from "./skills";
import { structuredProtocol } from "./structured";

/** The episode ends after this many replies in a row without an action. */
const MOST_MISSES = 3;
const CUT_OFF = "Reply cut off at its token limit. Be shorter.";
const ONE_CONVERSATION =
  "This recording was made with one conversation for all the steps of a task, and is played so.";
const ENDPOINT_SETTINGS = [
  "temperature",
  "max_reply_tokens",
  "reasoning_effort",
  "extra_body",
] as const;

export interface AgentOptions extends Omit<AgentSettings, "system_prompt_file"> {
  /** The best of them for the task join the system prompt. */
  skills?: Skill[];
  price?: Price;
}

export function modelPolicy(identity: PolicyIdentity, model: Model, options: AgentOptions): Policy {
  const takesOnlyPrompt = model.kind === "command" || model.kind === "editor";
  const unused = ENDPOINT_SETTINGS.filter((name) => takesOnlyPrompt && options[name] !== undefined);
  return {
    identity,
    needsSolution: false,
    price: options.price,
    warnings: unused.length
      ? [`${model.name} takes only a prompt, so it is not given ${unused.join(" or ")}.`]
      : undefined,
    start: () => new ModelPlayer(model, options),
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
  reading: ParsedAction;
}

type Stop = Extract<Move, { type: "stop" }>;

export class ModelPlayer implements Player {
  private conversation = new Conversation();
  /** That of the task's previous step, and why the model could not go on in it. */
  private earlier: { conversation: Conversation; stop?: Stop } | undefined;
  private stop: Stop | undefined;
  private format: Format;
  private protocol: ActionProtocol = SHELL;
  private current: Request | undefined;
  private waiting: Request[] = [];
  private leg: number | undefined;
  private misses = 0;
  private hasCalledTool = false;
  /** For the next reply's step. */
  private warnings: string[] = [];
  /** Each is given once in an episode. */
  private readonly warned = new Set<string>();

  constructor(
    private readonly model: Model,
    private readonly options: AgentOptions,
  ) {
    this.format = options.format === "text" ? "text" : "tools";
  }

  private systemPrompt(): string {
    const { system_prompt: own = this.protocol.systemPrompt, skills = [] } = this.options;
    const { conversation } = this;
    conversation.advice ??= skillsPrompt(skills, conversation.messages[0]?.content ?? "");
    const parts = [own.trim(), conversation.advice, this.protocol.rules[this.format]];
    return parts.filter(Boolean).join("\n\n");
  }

  present({ output, exitCode }: Transition): string {
    if (!exitCode) return output || (exitCode === 0 ? "[no output]" : "");
    return `${output}${output && !output.endsWith("\n") ? "\n" : ""}[exit status ${exitCode}]`;
  }

  async next(turn: Turn, signal: AbortSignal, listener?: CallListener): Promise<Move> {
    this.hear(turn);
    let modelCall: ModelCall | undefined;
    if (!this.waiting.length) {
      const reply = await this.ask(signal, listener);
      if ("reason" in reply) return (this.stop = reply);
      modelCall = this.take(reply);
    }
    this.current = this.waiting.shift();
    const reading = this.current?.reading ?? { problem: "" };
    if ("action" in reading) return { type: "act", action: reading.action, modelCall };
    const problem = modelCall?.cutOff ? CUT_OFF : reading.problem;
    const feedback = `${problem} Nothing was run.\n\n${this.protocol.rules[this.formatToTeach()]}`;
    return { type: "miss", feedback, modelCall };
  }

  /**
   * A server may take the tools and never show them to the model. Asking for a call again cannot
   * help then, so until there has been one, a miss teaches the form that is read from any reply.
   */
  private formatToTeach(): Format {
    return this.hasCalledTool || this.options.format === "tools" ? this.format : "text";
  }

  private hear({ shown, state }: Turn): void {
    this.protocol = state.actionSchema ? structuredProtocol(state.actionSchema) : SHELL;
    this.conversation.answer(shown, this.current?.id);
    this.current = undefined;
    const isNewInstruction = state.leg !== (this.leg ?? state.leg);
    this.leg = state.leg;
    if (!isNewInstruction) return;
    for (const { id } of this.waiting.splice(0)) {
      this.conversation.answer("Not run: a new task has begun.", id);
    }
    // A Chain is one long episode by design, and hands over to the first part of its next task.
    if (state.stepIndex === 0) return;
    this.earlier = { conversation: this.conversation, stop: this.stop };
    this.conversation = new Conversation();
    this.conversation.answer(shown);
    this.stop = undefined;
    this.misses = 0;
  }

  private async ask(signal: AbortSignal, listener?: CallListener): Promise<ModelReply | Stop> {
    if (this.misses >= MOST_MISSES) return { type: "stop", reason: "no-action" };
    const { conversation, options, earlier } = this;
    const request = {
      messages: [
        { role: "system" as const, content: this.systemPrompt() },
        ...conversation.messages,
      ],
      tools: this.format === "tools" ? this.protocol.tools : undefined,
      temperature: options.temperature,
      maxTokens: options.max_reply_tokens,
      reasoningEffort: options.reasoning_effort,
      extraBody: options.extra_body,
    };
    listener?.onAsk();
    try {
      return await this.model.complete(request, signal, listener);
    } catch (error) {
      // If even the first prompt is too long, the model did not cause that, so it is an error.
      if (hasCode(error, CONTEXT_FULL) && conversation.hasReply) {
        const { message, remedy } = error.failure;
        return { type: "stop", reason: "context-full", note: `${message} ${remedy}` };
      }
      if (hasCode(error, NO_TOOL_CALLS) && request.tools && options.format !== "tools") {
        this.format = "text";
        // Other kinds of model never have tools.
        if (this.model.kind === "endpoint") {
          this.warnings.push(
            `The server refused tools, so ${this.model.name} gives its commands as text.`,
          );
        }
      } else if (hasCode(error, NOT_RECORDED) && earlier && !conversation.hasReply) {
        if (earlier.stop) return earlier.stop;
        this.conversation = earlier.conversation;
        this.earlier = undefined;
        this.warnings.push(ONE_CONVERSATION);
      } else {
        throw error;
      }
      return this.ask(signal, listener);
    }
  }

  private take(reply: ModelReply): ModelCall {
    const { text, reasoning, toolCalls, usage, cutOff } = reply;
    const systemPrompt = this.conversation.hasReply ? undefined : this.systemPrompt();
    const trimming = this.conversation.checkGrowth(usage);
    this.conversation.add(reply);
    this.hasCalledTool ||= toolCalls.length > 0;
    this.waiting = toolCalls.length
      ? toolCalls.map((call) => ({ id: call.id, reading: this.protocol.readToolCall(call) }))
      : // Text that was cut off may be thinking that never reached its closing tag.
        [
          {
            reading: cutOff ? { problem: CUT_OFF } : this.protocol.readReplyText(text, this.format),
          },
        ];
    this.misses = this.waiting.some(({ reading }) => "action" in reading) ? 0 : this.misses + 1;

    const { price } = this.options;
    const costUsd = usage && price && costOf(usage, price);
    const warnings = [...this.warnings.splice(0), trimming, reply.warning].flatMap((warning) =>
      warning && !this.warned.has(warning) ? warning : [],
    );
    for (const warning of warnings) this.warned.add(warning);
    return { message: text, reasoning, usage, costUsd, cutOff, systemPrompt, warnings };
  }
}
