import seedrandom from "seedrandom";
import { expect, it } from "vitest";
import {
  ACTION_NAMES,
  byScore,
  PAPER_SHIFTS,
  predict,
  scoreAction,
} from "../../../extension/core/forge/actions";
import {
  COMPONENTS,
  type Effects,
  logit,
  netEffect,
  PAPER_EFFECTS,
  sigmoid,
  type Strengths,
} from "../../../extension/core/forge/components/components";
import {
  constantsOf,
  fitEffects,
  fitShifts,
  type Observation,
} from "../../../extension/core/forge/measure/refit";

/** `always` takes the fit whether or not the pairs disagree with the constants. */
function refitShifts(seen: Observation[], always = false) {
  const shifts = fitShifts(seen).map((each) => (always ? { ...each, used: each.fitted } : each));
  return constantsOf({ shifts, effects: [] }).shifts;
}

function pairs(count: number, before: number, after: number): Observation[] {
  return Array(count).fill({
    action: "increase-depth",
    before: { rate: before, trials: 8 },
    after: { rate: after, trials: 8 },
  });
}

it("starts from the paper's constants, and leaves them once the pairs disagree", () => {
  expect(refitShifts([])).toEqual(PAPER_SHIFTS);
  expect(refitShifts(pairs(1, 0.75, 0.75))).toEqual(PAPER_SHIFTS);
  const one = refitShifts(pairs(1, 0.75, 0.75), true);
  const many = refitShifts(pairs(200, 0.75, 0.75));
  expect(one!["increase-depth"]).toBeGreaterThan(-0.25);
  expect(one!["increase-depth"]).toBeLessThan(-0.2);
  expect(many!["increase-depth"]).toBeCloseTo(0, 1);
  expect(many!["reduce-depth"]).toBe(0.25);
});

it("learns nothing from a rate that could fall no further", () => {
  expect(refitShifts(pairs(50, 0.125, 0))).toEqual(PAPER_SHIFTS);
});

type Refits = "never" | "always" | "on disagreement";

const [RUNS, ROUNDS, TASKS, CHILDREN] = [200, 5, 100, 20];

/**
 * Each round probes new tasks, rewrites the best and probes their children. Gives the share of all
 * children whose true rate lies in the band. All planners meet the same tasks and the same luck.
 */
function shareInBand(trueScale: number, refits: Refits, probes: number): number {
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
      const shifts = refits === "never" ? PAPER_SHIFTS : refitShifts(seen, refits === "always");
      const frontier = { target: 0.5, width: 0.2, shifts };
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

// docs/performance.md publishes these figures.
it.each([
  { scale: 0.5, probes: 8, never: "43.0", always: "44.2", ours: "44.1" },
  { scale: 0.5, probes: 16, never: "48.7", always: "54.3", ours: "53.5" },
  { scale: 0.5, probes: 32, never: "54.1", always: "65.6", ours: "64.0" },
  { scale: 1, probes: 8, never: "49.5", always: "47.6", ours: "49.4" },
  { scale: 1, probes: 16, never: "62.1", always: "60.1", ours: "62.1" },
  { scale: 1, probes: 32, never: "75.6", always: "73.0", ours: "75.6" },
])(
  "with true shifts of $scale times the paper's and $probes probes, $ours% land in the band, against $never% with no refit and $always% with one at once",
  ({ scale, probes, never, always, ours }) => {
    const percent = (refits: Refits) => (100 * shareInBand(scale, refits, probes)).toFixed(1);
    const shares = [percent("never"), percent("always"), percent("on disagreement")];
    expect(shares).toEqual([never, always, ours]);
  },
);

/** Children of parents of any rate, each probed 16 times. By default their edits are at random. */
function edited(seed: string, count: number, truth: Effects, edit?: Strengths): Observation[] {
  const random = seedrandom(seed);
  const probe = (rate: number) => ({
    rate: Array.from({ length: 16 }, () => random()).filter((draw) => draw < rate).length / 16,
    trials: 16,
  });
  return Array.from({ length: count }, () => {
    const parent = random();
    const before = probe(parent);
    const way = before.rate > 0.5 ? 1 : -1;
    const parts = COMPONENTS.filter((part) => part === "tests" || random() < 0.5);
    const components = edit ?? Object.fromEntries(parts.map((part) => [part, way * random()]));
    const child = sigmoid(logit(parent) - netEffect(components, truth) + random() - 0.5);
    return { action: "increase-breadth", components, before, after: probe(child) };
  });
}

const OTHER: Effects = { ...PAPER_EFFECTS, instruction: 0.7, data: 0.5, solution: 0.05 };

it("finds the parts' effects, with intervals that hold them and narrow", () => {
  const fits = Array.from({ length: 40 }, (_, run) => fitEffects(edited(`${run}`, 200, OTHER)));
  const holds = fits
    .flat()
    .filter(
      ({ component, interval }) => interval[0] < OTHER[component] && OTHER[component] < interval[1],
    );
  expect(holds.length / fits.flat().length).toBeGreaterThan(0.9);
  const [few, many] = [20, 2000].map((count) => fitEffects(edited("more", count, OTHER)));
  for (const [index, { component, used, interval }] of many!.entries()) {
    expect(Math.abs(used - OTHER[component]), component).toBeLessThan(0.15);
    const [low, high] = few![index]!.interval;
    expect(interval[1] - interval[0]).toBeLessThan((high - low) / 3);
  }
});

// docs/performance.md publishes these figures too.
it("of 50 runs, leaves the authors' effects in 2 where they are right, and in 31 where they are not", () => {
  const refits = (truth: Effects) =>
    Array.from({ length: 50 }, (_, run) => fitEffects(edited(`gate ${run}`, 200, truth))).filter(
      (fit) => fit.some(({ used, paper }) => used !== paper),
    ).length;
  expect([refits(PAPER_EFFECTS), refits(OTHER)]).toEqual([2, 31]);
});

it("cannot tell apart two parts that were always edited together, and says so", () => {
  const [instruction, tests, solution] = fitEffects(
    edited("together", 2000, OTHER, { instruction: 1, tests: 1 }),
  );
  expect(instruction!.fitted + tests!.fitted).toBeCloseTo(1, 0.8);
  expect(instruction!.interval[1] - instruction!.interval[0]).toBeGreaterThan(0.6);
  expect(solution).toMatchObject({ fitted: 0.2, pairs: 0 });
});

it("learns nothing of an action from a child by components, nor the other way round", () => {
  expect(refitShifts(edited("apart", 200, OTHER), true)).toEqual(PAPER_SHIFTS);
  expect(fitEffects(pairs(200, 0.75, 0.75))).toEqual(fitEffects([]));
});
