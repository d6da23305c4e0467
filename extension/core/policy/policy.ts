import * as z from "zod";
import type { Action, EnvironmentState, Transition } from "../environment/environment";
import type { CallListener, Usage } from "../model/model";
import { hideKey, hideSecrets, isIssuedKey } from "../util/secrets";
import type { Price } from "../workspace/settings";

/** Each as its flag is called. */
export const BUDGET_NAMES = {
  maxSteps: "max-steps",
  stepTimeoutSec: "step-timeout",
  agentTimeoutMultiplier: "agent-timeout-multiplier",
  maxTimeSec: "max-time",
  maxTokens: "max-tokens",
  maxCostUsd: "max-cost",
} as const;

export type Budgets = Partial<Record<keyof typeof BUDGET_NAMES, number>>;

export const policyIdentitySchema = z.object({
  /** As `--policy` takes it. In a rate it is the label, which tells the name's set-ups apart. */
  name: z.string(),
  /** `simulated` and `recorded` must be labelled wherever their results show. */
  kind: z.enum(["oracle", "nop", "replay", "simulated", "model", "recorded"]),
  /** Covers what the name stands for, such as a prompt. Results of another hash are stale. */
  hash: z.string(),
  model: z.string().optional(),
  /** See setup.ts. Unset under a name that the user made up, and in older records. */
  setup: z.string().optional(),
  /** Set where Harbor runs the agent, which then has no budgets of ours by default. */
  runner: z.literal("harbor").optional(),
});

export type PolicyIdentity = z.infer<typeof policyIdentitySchema>;

/** Unset where the results are those of a live agent or a script. */
export function labelOf({
  kind,
}: Pick<PolicyIdentity, "kind">): "simulated" | "recorded" | undefined {
  return kind === "simulated" || kind === "recorded" ? kind : undefined;
}

/** The name, with a label if it does not itself say that no live agent is behind it. */
export function policyLabel({ name, kind }: Pick<PolicyIdentity, "name" | "kind">): string {
  const needsLabel = labelOf({ kind }) && !name.startsWith(`${kind}:`);
  return needsLabel ? `${name} (${kind})` : name;
}

/** The command that a policy or a model would run on this machine, however it is spelled. */
export function programOf(spec = ""): string | undefined {
  return /^\s*(?:skills\+\s*)*(?:model:\s*)*command:(.*)$/s.exec(spec)?.[1];
}

/** A policy or a model as it may be stored or shown. A placeholder key may be part of a model's name. */
export function storedSpec(spec: string): string {
  const key = process.env.OPENAI_API_KEY;
  if (programOf(spec) !== undefined) return hideKey(hideSecrets(spec), key);
  return isIssuedKey(key) ? hideKey(spec, key) : spec;
}

export interface Turn {
  /** The instruction at first, and then the answer to the last move. */
  shown: string;
  /** Unset at first, and after a move without an action. */
  transition?: Transition;
  state: EnvironmentState;
}

/** What a model said and spent on the way to a move. */
export interface ModelCall {
  message: string;
  reasoning?: string;
  usage?: Usage;
  costUsd?: number;
  cutOff: boolean;
  /** Set with the first reply of each conversation, since the format of actions is not settled before it. */
  systemPrompt?: string;
  warnings: string[];
}

export type Move = { modelCall?: ModelCall; note?: string } & (
  | { type: "act"; action: Action }
  /** The reply held no usable action. That costs a turn, and the policy is shown `feedback`. */
  | { type: "miss"; feedback: string }
  | { type: "stop"; reason: "finished" | "context-full" | "no-action" }
);

/** A policy within one episode. */
export interface Player {
  next(turn: Turn, signal: AbortSignal, listener?: CallListener): Promise<Move>;
  /** Turns a transition into the text that the policy reads. By default that is its output. */
  present?(transition: Transition): string;
}

export interface EpisodeFacts {
  seed: number;
  isHarnessed: boolean;
}

/** What is known of a policy before it plays. */
export interface PolicyFacts {
  identity: PolicyIdentity;
  /** The oracle's files must be in the container. */
  needsSolution: boolean;
  price?: Price;
  /** What the user should know before a run. */
  warnings?: string[];
  /** Throws for a budget that it cannot keep. Unset where it keeps them all. */
  checkBudgets?: (budgets: Budgets) => void;
}

/** Gives one move a turn. */
export interface Policy extends PolicyFacts {
  start(episode: EpisodeFacts): Player;
}

export const FINISHED: Move = { type: "stop", reason: "finished" };
