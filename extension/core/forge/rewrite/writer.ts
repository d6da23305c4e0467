import { BAD_ANSWER, CONTEXT_FULL, hasCode } from "../../model/faults";
import type { Message, Model, ModelReply } from "../../model/model";
import { openModel } from "../../model/open";
import { parseModel } from "../../model/spec";
import type { Attempt, ProposalRecord } from "../../review/proposals/proposal";
import type { ProposerContext } from "../../review/proposals/validate";
import { sum } from "../../runs/rates/statistics";
import { EnvwrightError } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import { SETTINGS_FILE } from "../../workspace/settings";
import { shorten } from "../../util/text";
import { BYTES_PER_TOKEN } from "./bundle";
import { BadReply } from "./reply";

export const OVER_BUDGET = "over-budget";
/** These cost an attempt, but no reply is at fault. */
export const UNANSWERED = [CONTEXT_FULL, BAD_ANSWER];

const TEMPERATURE = 0.7;
const MOST_KEPT_CHARACTERS = 20_000;

type Cost = Pick<Attempt, "tokens" | "estimatedTokens">;

function tokensIn(text: string): number {
  return Math.ceil(text.length / BYTES_PER_TOKEN);
}

/** A model with one token budget for all the rewrites of a run. */
export class Writer {
  /** As the model counted them, else as estimated. It includes the prompts that are under way. */
  spent = 0;

  constructor(
    private readonly model: Model,
    private readonly maxTokens: number,
    readonly budget = Infinity,
  ) {}

  get author(): ProposalRecord["author"] {
    const { name, kind } = this.model;
    return { kind: "model", name, recorded: kind === "recorded" || undefined };
  }

  /** Sends no prompt that the budget cannot pay for. The length of a reply cannot be known before. */
  async call(messages: Message[], signal: AbortSignal): Promise<{ reply: ModelReply; cost: Cost }> {
    const prompt = sum(messages.map(({ content }) => tokensIn(content)));
    if (this.spent + prompt > this.budget) {
      throw new EnvwrightError(OVER_BUDGET, "The token budget is spent.", "Raise the budget.");
    }
    this.spent += prompt;
    const request = { messages, temperature: TEMPERATURE, maxTokens: this.maxTokens };
    const reply = await this.model.complete(request, signal).finally(() => (this.spent -= prompt));
    const { usage, text } = reply;
    const tokens = usage ? usage.promptTokens + usage.completionTokens : prompt + tokensIn(text);
    this.spent += tokens;
    return { reply, cost: usage ? { tokens } : { estimatedTokens: tokens } };
  }
}

/** Opens the model that the user typed, else `fromSettings`. It sends nothing. */
export async function openWriter(
  { runtime: { workspace }, access, model }: ProposerContext,
  fromSettings: string | undefined,
  budget?: number,
): Promise<Writer> {
  const spec =
    model ?? (fromSettings === undefined ? undefined : parseModel(fromSettings, "workspace"));
  if (spec === undefined) {
    throw new EnvwrightError(
      "no-model",
      "Rewriting a task needs a model, and none is named.",
      `Name one (--model on the command line), or set model under [forge] in ${SETTINGS_FILE}. To do without: forge --manual, or Write a Child Myself in the editor.`,
    );
  }
  return new Writer(
    await openModel(spec, workspace, access),
    workspace.settings.forge.max_tokens,
    budget,
  );
}

export interface Answer<T> {
  /** In the worklog already. Where `value` is unset, its objections say why. */
  attempt: Attempt;
  text: string;
  value?: T;
}

/** The calls that go into one proposal, each kept as an attempt. */
export class Worklog {
  readonly attempts: Attempt[] = [];

  constructor(
    private readonly writer: Writer,
    readonly operation: Operation,
  ) {}

  /** A reply and a verification each take minutes, so say which one is awaited. */
  tell(message: string): void {
    this.operation.report({ type: "progress", done: 0, total: 1, message });
  }

  /** A reply that cannot be used is an objection. A model that cannot be reached is an error. */
  async ask<T>(
    title: string,
    messages: Message[],
    read: (reply: ModelReply) => T | Promise<T>,
  ): Promise<Answer<T>> {
    const attempt: Attempt = { title, objections: [] };
    let text = "";
    this.tell(`asking the model (${title})`);
    try {
      const { reply, cost } = await this.writer.call(messages, this.operation.signal);
      text = reply.text;
      this.attempts.push(Object.assign(attempt, cost));
      return { attempt, text, value: await read(reply) };
    } catch (error) {
      if (!(error instanceof BadReply) && !hasCode(error, ...UNANSWERED)) throw error;
      const { code, message, remedy, detail } = error.failure;
      attempt.objections = [{ code, message: `${message} ${remedy}`, evidence: detail }];
      attempt.reply = shorten(text, MOST_KEPT_CHARACTERS) || undefined;
      if (!this.attempts.includes(attempt)) this.attempts.push(attempt);
      return { attempt, text };
    }
  }

  /** The fields of a proposal that say who wrote it, and at what cost. */
  get record(): Pick<ProposalRecord, "author" | "attempts" | "tokens"> {
    const { attempts } = this;
    const isCounted = attempts.every(({ estimatedTokens }) => estimatedTokens === undefined);
    const tokens = isCounted ? sum(attempts.map((attempt) => attempt.tokens ?? 0)) : null;
    return { author: this.writer.author, attempts, tokens };
  }
}

/** For one child among many: what its worklog tells goes to `onStep`, and moves no count. */
export function asSteps(
  { signal, report }: Operation,
  onStep: (message: string) => void,
): Operation {
  return {
    signal,
    report: (event) => (event.type === "progress" ? onStep(event.message) : report(event)),
  };
}
