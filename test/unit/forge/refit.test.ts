import seedrandom from "seedrandom";
import { expect, it } from "vitest";
import {
  ACTION_NAMES,
  byScore,
  PAPER_SHIFTS,
  predict,
  scoreAction,
} from "../../../extension/core/forge/actions";
import { type Observation, refitShifts } from "../../../extension/core/forge/measure/refit";

function pairs(count: number, before: number, after: number): Observation[] {
  return Array(count).fill({
    action: "increase-depth",
    before: { rate: before, trials: 8 },
    after: { rate: after, trials: 8 },
  });
}

it("starts from the paper's constants, and leaves them as pairs come in", () => {
  expect(refitShifts([])).toEqual(PAPER_SHIFTS);
  const [one, many] = [1, 200].map((count) => refitShifts(pairs(count, 0.75, 0.75)));
  expect(one!["increase-depth"]).toBeGreaterThan(-0.25);
  expect(one!["increase-depth"]).toBeLessThan(-0.2);
  expect(many!["increase-depth"]).toBeCloseTo(0, 1);
  expect(many!["reduce-depth"]).toBe(0.25);
});

it("learns nothing from a rate that could fall no further", () => {
  expect(refitShifts(pairs(50, 0.125, 0))).toEqual(PAPER_SHIFTS);
});

const [RUNS, ROUNDS, TASKS, CHILDREN] = [200, 5, 100, 20];

/**
 * Each round probes new tasks, rewrites the best and probes their children. Gives the share of all
 * children whose true rate lies in the band. Both planners meet the same tasks and the same luck.
 */
function shareInBand(trueScale: number, refits: boolean, probes: number): number {
  let inBand = 0;
  for (let run = 0; run < RUNS; run++) {
    const random = seedrandom(`refit ${run}`);
    const probe = (rate: number) => {
      let wins = 0;
      for (let trial = 0; trial < probes; trial++) if (random() < rate) wins++;
      return { wins, rate: wins / probes, trials: probes };
    };
    const seen: Observation[] = [];
    for (let round = 0; round < ROUNDS; round++) {
      const frontier = { target: 0.5, width: 0.2, shifts: refitShifts(refits ? seen : []) };
      const bestByWins = Array.from(
        { length: probes + 1 },
        (_, wins) =>
          ACTION_NAMES.map((action) => scoreAction(wins / probes, action, frontier)).sort(
            byScore,
          )[0]!,
      );
      const options = Array.from({ length: TASKS }, () => {
        const truth = random();
        const before = probe(truth);
        return { truth, before, ...bestByWins[before.wins]! };
      });
      for (const { truth, before, action } of options
        .sort((a, b) => b.score - a.score)
        .slice(0, CHILDREN)) {
        const child = predict(truth, trueScale * PAPER_SHIFTS[action] + 0.1 * (random() - 0.5));
        seen.push({ action, before, after: probe(child) });
        if (child >= 0.4 && child <= 0.6) inBand++;
      }
    }
  }
  return inBand / (RUNS * ROUNDS * CHILDREN);
}

// docs/forge.md publishes these figures.
it.each([
  { scale: 0.5, probes: 8, constants: "43.0", refitted: "44.2" },
  { scale: 0.5, probes: 16, constants: "48.7", refitted: "54.3" },
  { scale: 0.5, probes: 32, constants: "54.1", refitted: "65.6" },
  { scale: 1, probes: 8, constants: "49.5", refitted: "47.6" },
  { scale: 1, probes: 16, constants: "62.1", refitted: "60.1" },
  { scale: 1, probes: 32, constants: "75.6", refitted: "73.0" },
])(
  "with true shifts of $scale times the paper's and $probes probes, $constants% land in the band, and $refitted% with refitting",
  ({ scale, probes, constants, refitted }) => {
    const percent = (refits: boolean) => (100 * shareInBand(scale, refits, probes)).toFixed(1);
    expect([percent(false), percent(true)]).toEqual([constants, refitted]);
  },
);
