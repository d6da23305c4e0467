// Pages import this, so it may import only types.
import type { Strengths } from "./components";
import type { Edit } from "../plan/plan";

export function formatStrength(strength: number): string {
  return `${strength > 0 ? "+" : ""}${strength.toFixed(2)}`;
}

/** Such as "instruction +0.75, tests +0.75". */
export function formatStrengths(strengths: Strengths): string {
  return Object.entries(strengths)
    .map(([part, strength]) => `${part} ${formatStrength(strength)}`)
    .join(", ");
}

export function whyThisEdit({ strengths, slack, rewrites }: Edit, hasPins: boolean): string {
  const edit = `${hasPins ? " with the pinned parts" : ""}: ${formatStrengths(strengths)}.`;
  if (rewrites > 1) {
    return `The band is about ${rewrites} rewrites away. This is the first${edit}`;
  }
  if (slack) return `It ends just short of the band, and a further part would cost more${edit}`;
  return Object.values(strengths).some(Boolean)
    ? `It is the cheapest edit that reaches the band${edit}`
    : `The task is in the band, and this is the cheapest edit that makes another of it${edit}`;
}
