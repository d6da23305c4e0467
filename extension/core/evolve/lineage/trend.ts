import { sum } from "../../runs/rates/statistics";
import { plural } from "../../util/text";
import { EVOLVE } from "../sequence";
import type { LineageFlag, LineageNode } from "./lineage";

/** Student's t at 97.5%, from 1 degree of freedom. Past these, 1.96 + 2.6/df is within 0.01. */
const T_95 = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/** The mean with its 95% interval, which one rollout does not have. */
export function meanSteps(steps: number[]): LineageNode["steps"] {
  if (!steps.length) return undefined;
  const mean = sum(steps) / steps.length;
  const freedom = steps.length - 1;
  if (!freedom) return { mean, interval: null };
  const variance = sum(steps.map((each) => (each - mean) ** 2)) / freedom;
  const half = (T_95[freedom - 1] ?? 1.96 + 2.6 / freedom) * Math.sqrt(variance / steps.length);
  return { mean, interval: [Math.max(0, mean - half), mean + half] };
}

/**
 * One generation moves a rate by less than a few rollouts can show, so each line of Evolution is
 * judged from its first measured task to its last.
 */
export function trendFlags(nodes: LineageNode[]): LineageFlag[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const measuredAbove = (node: LineageNode): LineageNode[] => {
    const parent = node.change?.proposer === EVOLVE ? byId.get(node.parent ?? "") : undefined;
    return parent ? [...(parent.rate ? [parent] : []), ...measuredAbove(parent)] : [];
  };
  const measured = nodes.filter(({ rate }) => rate);
  const hasLater = new Set(measured.flatMap(measuredAbove));
  return measured.flatMap((node): LineageFlag[] => {
    const above = measuredAbove(node);
    const [last, nearest, first] = [node.rate, above[0]?.rate, above.at(-1)];
    if (!last || !nearest || !first?.rate) return [];
    if (last.rate === 0) {
      const cheats = last.cheats ? `, ${last.cheats} of which cheated` : "";
      const message = `${node.name} passed none of ${plural(last.trials, "rollout")}${cheats}. It may be hard, or unfair: read its failures before training on it.`;
      return nearest.rate > 0 || !hasLater.has(node)
        ? [{ kind: "zero", node: node.id, message }]
        : [];
    }
    const takesLonger = (node.steps?.interval?.[0] ?? 0) > (first.steps?.interval?.[1] ?? Infinity);
    if (hasLater.has(node) || last.rate < first.rate.rate || takesLonger) return [];
    const message = `${node.name} shows no sign of being harder than ${first.name}: ${last.rate.toFixed(2)} (n=${last.trials}) against ${first.rate.rate.toFixed(2)} (n=${first.rate.trials}), and not clearly more steps.`;
    return [{ kind: "no-harder", node: node.id, message }];
  });
}
