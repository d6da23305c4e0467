import seedrandom from "seedrandom";
import { describe, expect, test } from "vitest";
import {
  BATCH,
  testTarget,
  type Score,
  type Criteria,
} from "../../../extension/core/rigger/measure/target-test";
import { MOST_ROUNDS } from "../../../extension/core/rigger/rounds";
import type { Preset, Target } from "../../../extension/core/rigger/target";

const RUNS = 10_000;
const BAND: Target = { kind: "rate", band: [0.4, 0.6] };

/** Tries a candidate whose rollouts come from `draw` for up to five rounds, many times over. */
function simulate(criteria: Criteria, draw: (random: () => number) => Score, runs = RUNS) {
  const random = seedrandom("band");
  let [accepted, rollouts] = [0, 0];
  for (let run = 0; run < runs; run++) {
    for (let round = 0; round < MOST_ROUNDS; round++) {
      const scores: Score[] = [];
      let ruling;
      while (!(ruling = testTarget(criteria, scores))) {
        for (let index = 0; index < BATCH; index++) scores.push(draw(random));
      }
      rollouts += scores.length;
      if (ruling.outcome !== "met") continue;
      accepted++;
      break;
    }
  }
  return { accepted: accepted / runs, rollouts: rollouts / runs };
}

function atRate(rate: number, preset: Preset, target: Target = BAND, runs = RUNS) {
  const draw = (random: () => number) => ({ reward: Number(random() < rate), steps: 1 });
  return simulate({ target, preset, baseRate: 0.9 }, draw, runs);
}

function scores(...rewards: number[]): Score[] {
  return rewards.map((reward) => ({ reward, steps: 1 }));
}

describe("over five rounds", () => {
  test("the cheap rule errs as the binomial says", () => {
    expect(atRate(0.8, "cheap").accepted).toBeCloseTo(0.772, 1.7);
    expect(atRate(0.5, "cheap").accepted).toBeCloseTo(0.9926, 2);
  });

  test.each([0.2, 0.8])("a true %d is accepted at most one time in ten", (rate) => {
    expect(atRate(rate, "confirmed").accepted).toBeLessThanOrEqual(0.1);
  });

  test("a true 0.5 is accepted 95% of the time, with at most 45 rollouts on average", () => {
    const { accepted, rollouts } = atRate(0.5, "confirmed");
    expect(accepted).toBeGreaterThanOrEqual(0.95);
    expect(rollouts).toBeLessThanOrEqual(45);
  });

  test.each([
    [0.1, 0.3, 0.2, 0.6],
    [0.7, 1, 0.9, 0.4],
    [0, 0.2, 0.05, 0.5],
    [0.45, 0.55, 0.5, 0.8],
  ])("the band %d to %d takes a true %d, and not %d", (low, high, inside, outside) => {
    const target: Target = { kind: "rate", band: [low, high] };
    expect(atRate(inside, "confirmed", target, 500).accepted).toBeGreaterThan(0.8);
    expect(atRate(outside, "confirmed", target, 500).accepted).toBeLessThan(0.1);
  });

  test("a band of steps counts the wins alone", () => {
    const target: Target = { kind: "steps", band: [25, 35] };
    const accepted = (mean: number) =>
      simulate(
        { target, preset: "confirmed", baseRate: 1 },
        (random) =>
          random() < 0.5
            ? { reward: 1, steps: mean - 10 + 20 * random() }
            : { reward: 0, steps: 100 },
        500,
      ).accepted;
    expect(accepted(30)).toBeGreaterThan(0.95);
    expect(accepted(19)).toBeLessThan(0.1);
    expect(accepted(41)).toBeLessThan(0.1);
  });

  test("a weakness must halve the pass rate", () => {
    const target: Target = { kind: "weakness", text: "It never checks." };
    expect(atRate(0.2, "confirmed", target, 500).accepted).toBeGreaterThan(0.95);
    expect(atRate(0.9, "confirmed", target, 500).accepted).toBeLessThan(0.05);
  });
});

test("five rollouts in the band are believed only by the cheap rule, which says so", () => {
  const five = scores(1, 1, 1, 0, 0);
  const criteria = { target: BAND, baseRate: 0 };
  expect(testTarget({ ...criteria, preset: "cheap" }, five)).toEqual({
    outcome: "met",
    confirmed: false,
  });
  expect(testTarget({ ...criteria, preset: "confirmed" }, five)).toBeUndefined();
  expect(testTarget({ ...criteria, preset: "confirmed" }, scores(1, 1, 1, 1, 0))?.outcome).toBe(
    "high",
  );
});
