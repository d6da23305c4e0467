import { EnvwrightError } from "../errors/errors";
import type { Message, Model, ModelReply, ModelRequest } from "../model/model";
import { openModel } from "../model/open";
import type { ProposalRecord } from "../review/proposals/proposal";
import type { ProposerContext } from "../review/proposals/validate";
import { sum } from "../runs/rates/statistics";
import { SETTINGS_FILE } from "../workspace/settings";
import { Budget, type Cost, tokensIn } from "./budget";
import { type ModelSpec, parseModel } from "../model/spec";

const TEMPERATURE = 0.7;

/** A model whose every call is charged to a budget. */
export class Writer {
  constructor(
    private readonly model: Model,
    private readonly options: Pick<ModelRequest, "temperature" | "maxTokens">,
    readonly budget = new Budget(),
  ) {}

  get author(): ProposalRecord["author"] {
    const { name, kind } = this.model;
    return { kind: "model", name, recorded: kind === "recorded" || undefined };
  }

  /** Sends no prompt that the budget cannot pay for. The length of a reply cannot be known before. */
  async call(messages: Message[], signal: AbortSignal): Promise<{ reply: ModelReply; cost: Cost }> {
    const prompt = sum(messages.map(({ content }) => tokensIn(content)));
    const { budget } = this;
    budget.require({ tokens: prompt });
    // Held while the call is under way, so that parallel calls cannot spend the same tokens.
    budget.tokens += prompt;
    const reply = await this.model
      .complete({ messages, ...this.options }, signal)
      .finally(() => (budget.tokens -= prompt));
    const { usage, text } = reply;
    const cost = usage
      ? { tokens: usage.promptTokens + usage.completionTokens }
      : { estimatedTokens: prompt + tokensIn(text) };
    budget.charge(cost);
    return { reply, cost };
  }
}

/** The model that the user typed, else the one that the settings or a proposal name. */
export function modelFor({ model }: ProposerContext, stored?: string): ModelSpec | undefined {
  return model ?? (stored ? parseModel(stored, "workspace") : undefined);
}

/** Opens `modelFor`. It sends nothing. */
export async function openWriter(
  context: ProposerContext,
  stored?: string,
  budget?: Budget,
): Promise<Writer> {
  const { workspace } = context.runtime;
  const spec = modelFor(context, stored);
  if (!spec) {
    throw new EnvwrightError(
      "no-model",
      "Rewriting a task needs a model, and none is named.",
      `Name one, or set model under [forge] in ${SETTINGS_FILE}. Without a model, you can write a child yourself.`,
      { action: { kind: "set-option", option: "model" } },
    );
  }
  const request = { temperature: TEMPERATURE, maxTokens: workspace.settings.forge.max_tokens };
  return new Writer(await openModel(spec, workspace, context.access), request, budget);
}
