import { EnvwrightError } from "../errors/errors";
import type { Attempt } from "../review/proposals/proposal";

export const OVER_BUDGET = "over-budget";
export const BYTES_PER_TOKEN = 3.5;

/** For a model that reports no count, such as a command: it is never free. */
export function tokensIn(text: string): number {
  return Math.ceil(text.length / BYTES_PER_TOKEN);
}

export type Cost = Pick<Attempt, "tokens" | "estimatedTokens">;

export interface BudgetLimits {
  maxRollouts?: number;
  maxTokens?: number;
}

/** What one run of a proposer may spend, over all its tasks. */
export class Budget {
  rollouts = 0;
  /** Some of `tokens` were estimated. */
  hasEstimate = false;

  /** `tokens` starts at what earlier runs spent, where the limit covers them too. */
  constructor(
    private readonly limits: BudgetLimits = {},
    public tokens = 0,
  ) {}

  get tokensLeft(): number {
    return Math.max(0, (this.limits.maxTokens ?? Infinity) - this.tokens);
  }

  charge({ tokens = 0, estimatedTokens }: Cost): void {
    this.tokens += tokens + (estimatedTokens ?? 0);
    this.hasEstimate ||= estimatedTokens !== undefined;
  }

  /** Throws unless this much is left. The work may cost more, and is then still finished. */
  require({ rollouts = 0, tokens = 1 }: { rollouts?: number; tokens?: number }): void {
    const spent =
      (this.rollouts + rollouts > (this.limits.maxRollouts ?? Infinity) && "rollout") ||
      (tokens > this.tokensLeft && "token");
    if (!spent) return;
    throw new EnvwrightError(OVER_BUDGET, `The ${spent} budget is spent.`, "Raise the budget.");
  }
}
