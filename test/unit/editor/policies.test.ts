import { expect, test } from "vitest";
import type { Rate } from "../../../extension/core/runs/rates/rates";
import { policiesOf } from "../../../extension/core/use-cases/policy-choices";

const rate = (name: string, kind: string, count: number) =>
  ({ policy: { name, kind, hash: "" }, count }) as Rate;

const RATES = [
  rate("outdated", "model", 0),
  rate("pretend", "simulated", 5),
  rate("oracle", "oracle", 1),
  rate("oracle", "oracle", 1),
  rate("model:m", "model", 2),
];

test.each([
  [undefined, ["model:m", "oracle", "pretend", "outdated"]],
  ["pretend", ["pretend", "model:m", "oracle", "outdated"]],
  ["outdated", ["model:m", "oracle", "pretend", "outdated"]],
])("with the default policy %s, a page offers %j", (usual, names) => {
  expect(policiesOf(RATES, usual).map(({ name }) => name)).toEqual(names);
});
