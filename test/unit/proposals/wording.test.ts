import { expect, test } from "vitest";
import { proofOf } from "../../../extension/core/review/proposals/wording";

function rowsFor(results: [before: string, after: string][]) {
  const members = results.map(([before, after], index) => ({
    path: `tasks/${index}`,
    proof: { runs: [{ title: "A run", status: "pass", before, after }], rollouts: [], notes: [] },
  }));
  const { runs } = proofOf({ members } as never)!;
  return runs.map(({ before, after, tasks }) => `${before} > ${after}: ${tasks}`);
}

test("a shared proof has one row for a figure that every task keeps", () => {
  const kept = (figure: string): [string, string] => [figure, figure];
  expect(rowsFor([kept("0 of 8"), kept("1 of 5")])).toEqual(["varies > unchanged: 2"]);
  expect(rowsFor([kept("0"), kept("0")])).toEqual(["0 > 0: 2"]);
  expect(rowsFor([["1 of 5", "2 of 5"], kept("0 of 8"), kept("0 of 8")])).toEqual([
    "0 of 8 > 0 of 8: 2",
    "1 of 5 > 2 of 5: 1",
  ]);
});
