import { EnvwrightError } from "../errors/errors";

export const BUDGET_SPENT = "budget-spent";

/** For all the tasks of one request. The two checks of each candidate are not counted. */
export interface BudgetLimits {
  maxRollouts?: number;
  /** Of the policy and the designer together. The call or batch that crosses it still ends. */
  maxTokens?: number;
}

export class Budget {
  rollouts = 0;
  tokens = 0;

  constructor(private readonly limits: BudgetLimits = {}) {}

  /** Throws unless there are tokens left, and room for that many more rollouts. */
  require(rollouts: number): void {
    const { maxRollouts = Infinity, maxTokens = Infinity } = this.limits;
    const spent =
      (this.rollouts + rollouts > maxRollouts && `${maxRollouts} rollouts`) ||
      (this.tokens >= maxTokens && `${maxTokens} tokens`);
    if (!spent) return;
    throw new EnvwrightError(
      BUDGET_SPENT,
      `The budget of ${spent} is spent.`,
      "Ask for the same again, and it goes on from here.",
    );
  }
}
