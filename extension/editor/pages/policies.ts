import type { PolicyChoice } from "../../../webview/shared/policy-choice";
import { policyLabel } from "../../core/policy/policy";
import { groupBy } from "../../core/runs/group";
import type { Rate } from "../../core/runs/rates";

/** Models come first, and then those that have run the most tasks. */
export function policiesOf(rates: Rate[]): PolicyChoice[] {
  const isModel = ([{ policy }]: [Rate, ...Rate[]]): number => Number(policy.kind === "model");
  return [...groupBy(rates, ({ policy }) => policy.name).values()]
    .sort((a, b) => isModel(b) - isModel(a) || b.length - a.length)
    .map(([{ policy }]) => ({ name: policy.name, label: policyLabel(policy), kind: policy.kind }));
}
