import type { PolicyChoice } from "../../../webview/shared/policy-choice";
import { policyLabel } from "../../core/policy/policy";
import { groupBy } from "../../core/runs/group";
import type { Rate } from "../../core/runs/rates";

/** First come the models with a current rate, and then those that have measured the most tasks. */
export function policiesOf(rates: Rate[]): PolicyChoice[] {
  const measured = (own: Rate[]): Rate[] => own.filter(({ count }) => count > 0);
  const isModel = (own: Rate[]): number => Number(measured(own)[0]?.policy.kind === "model");
  return [...groupBy(rates, ({ policy }) => policy.name).values()]
    .sort((a, b) => isModel(b) - isModel(a) || measured(b).length - measured(a).length)
    .map(([{ policy }]) => ({ name: policy.name, label: policyLabel(policy), kind: policy.kind }));
}
