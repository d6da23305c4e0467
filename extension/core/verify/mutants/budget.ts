import path from "node:path";
import { groupBy } from "../../util/group";
import type { Target } from "./targets";

/** Of many files of one type in one folder, the first, the middle and the last stand for all. */
const ALIKE = 3;

export function countMutants(targets: Target[]): number {
  return targets.reduce((sum, { probe, mutants }) => sum + mutants.length + (probe ? 1 : 0), 0);
}

/** At most `limit` mutants, dealt out in rounds so that each file gets its most telling ones. */
export function withinBudget(targets: Target[], limit: number): Target[] {
  if (countMutants(targets) <= limit) return targets;
  const groups = groupBy(targets, (target) => {
    const { dir, ext } = path.posix.parse(target.path);
    return [target.stepIndex, dir, ext, target.mutants[0]?.when.replace(target.path, "")].join(
      "\0",
    );
  });
  const chosen = [...groups.values()]
    .flatMap((group) =>
      group.length > ALIKE
        ? [0, group.length >> 1, group.length - 1].flatMap((at) => group[at] ?? [])
        : group,
    )
    .sort((a, b) => Number(Boolean(a.probe)) - Number(Boolean(b.probe)));
  const shares = new Map<Target, number>();
  let left = limit;
  const rounds = Math.max(1, ...chosen.map(({ mutants }) => mutants.length));
  for (let round = 0; round < rounds; round++) {
    for (const target of chosen) {
      const cost = Number(round === 0 && !!target.probe) + Number(round < target.mutants.length);
      const isDue = cost > 0 && (shares.get(target) ?? 0) === round;
      if (!isDue || cost > left) continue;
      left -= cost;
      shares.set(target, round + 1);
    }
  }
  return [...shares].map(([target, share]) => ({
    ...target,
    mutants: target.mutants.slice(0, share),
  }));
}
