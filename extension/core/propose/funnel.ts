import type { Attempt, Proposal } from "../review/proposals/proposal";
import { sum } from "../runs/rates/statistics";
import { groupBy } from "../util/group";
import { compareText } from "../util/text";

export interface Funnel {
  /** Children that were begun. */
  attempted: number;
  calls: number;
  repairs: number;
  ready: number;
  /** Of those: with no repair and no second sample. */
  readyAtOnce: number;
  /** Of those: with no warning. */
  gold: number;
  failed: number;
  /** In how many replies each kind of objection was found, the most common first. */
  causes: { code: string; count: number; example: string }[];
  tokens: number;
  /** Failed children's tokens included. Null while none is ready. */
  tokensPerReady: number | null;
  /** The model gave no count, so the tokens are a guess from the length of the text. */
  isEstimate: boolean;
}

export function isSound({ status }: Proposal): boolean {
  return status === "ready" || status === "accepted";
}

function tokensOf({ tokens, estimatedTokens }: Attempt): number {
  return tokens ?? estimatedTokens ?? 0;
}

export function funnelOf(proposals: Proposal[]): Funnel {
  const attempts = proposals.flatMap((proposal) => proposal.attempts);
  const ready = proposals.filter(isSound);
  const objections = attempts.flatMap((attempt) =>
    [...groupBy(attempt.objections, ({ code }) => code).values()].map(([first]) => first),
  );
  const tokens = sum(attempts.map(tokensOf));
  return {
    attempted: proposals.length,
    calls: attempts.length,
    repairs: attempts.filter(({ title }) => /repair \d+$/.test(title)).length,
    ready: ready.length,
    readyAtOnce: ready.filter((child) => child.attempts.every((each) => !each.objections.length))
      .length,
    gold: ready.filter(({ validation }) => !validation?.cautions.length).length,
    failed: proposals.filter(({ status }) => status === "failed").length,
    causes: [...groupBy(objections, ({ code }) => code)]
      .map(([code, found]) => ({ code, count: found.length, example: found[0].message }))
      .sort((a, b) => b.count - a.count || compareText(a.code, b.code)),
    tokens,
    tokensPerReady: ready.length ? Math.round(tokens / ready.length) : null,
    isEstimate: attempts.some(({ estimatedTokens }) => estimatedTokens !== undefined),
  };
}
