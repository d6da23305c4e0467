import { expect, it } from "vitest";
import type { LineageNode } from "../../../extension/core/evolve/lineage/lineage";
import { meanSteps, trendFlags } from "../../../extension/core/evolve/lineage/trend";

function flagsOf(rates: (number | undefined)[], steps: number[][] = []): string[] {
  const nodes = rates.map((rate, generation): LineageNode => {
    const id = String(generation);
    return {
      ...{ id, name: id, folder: id, path: id, status: "task", labels: [], generation },
      ...(generation > 0 && {
        parent: String(generation - 1),
        change: { proposer: "evolve", name: "skill" },
      }),
      rate: rate === undefined ? undefined : { rate, trials: 8, interval: [0, 1], policy: "p" },
      steps: meanSteps(steps[generation] ?? []),
    };
  });
  return trendFlags(nodes).map(({ kind, node }) => `${kind} ${node}`);
}

it("judges a lineage from its first measured task to its last", () => {
  expect(flagsOf([0.75, 0.875, 0.5])).toEqual([]);
  expect(flagsOf([0.5, 0.25, undefined, 0.5])).toEqual(["no-harder 3"]);
  expect(flagsOf([0.5, 0, 0.25])).toEqual(["zero 1"]);
  expect(flagsOf([undefined, 0.5])).toEqual([]);
});

it("takes clearly more steps as a sign of being harder", () => {
  expect(
    flagsOf(
      [1, 1],
      [
        [4, 5, 6],
        [19, 20, 21],
      ],
    ),
  ).toEqual([]);
  expect(
    flagsOf(
      [1, 1],
      [
        [4, 5, 6],
        [5, 6, 7],
      ],
    ),
  ).toEqual(["no-harder 1"]);
});

it("gives steps Student's interval, and none for one rollout", () => {
  expect(meanSteps([4, 5, 6])).toEqual({
    mean: 5,
    interval: [expect.closeTo(2.516, 3), expect.closeTo(7.484, 3)],
  });
  expect(meanSteps([4])).toEqual({ mean: 4, interval: null });
});
