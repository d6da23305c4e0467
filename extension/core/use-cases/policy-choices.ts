import { type PolicyIdentity, policyLabel } from "../policy/policy";
import { selects } from "../policy/setup";
import type { Rate } from "../runs/rates/rates";
import { groupBy } from "../util/group";

/** A policy that has runs, whose rates a page can show. */
export interface PolicyChoice extends Pick<PolicyIdentity, "name" | "kind"> {
  label: string;
}

/** Of those with a current rate: `usual`, then the models, then those that have measured the most tasks. */
export function policiesOf(rates: Rate[], usual?: string): PolicyChoice[] {
  const measured = (own: Rate[]): Rate[] => own.filter(({ count }) => count > 0);
  const rank = (own: Rate[]): number => {
    const policy = measured(own)[0]?.policy;
    return policy && usual && selects(usual, policy) ? 2 : Number(policy?.kind === "model");
  };
  return [...groupBy(rates, ({ policy }) => policy.name).values()]
    .sort((a, b) => rank(b) - rank(a) || measured(b).length - measured(a).length)
    .map(([{ policy }]) => ({ name: policy.name, label: policyLabel(policy), kind: policy.kind }));
}
