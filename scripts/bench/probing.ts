// A seeded simulation of where rollouts go. The planner is the product's; tasks and rollouts are dice.
import seedrandom from "seedrandom";
import { PAPER_SHIFTS, predict } from "../../extension/core/forge/actions";
import type { Plan } from "../../extension/core/forge/plan/plan";
import { ROUND_TRIALS, settle } from "../../extension/core/forge/plan/settle";
import { solvePlan } from "../../extension/core/forge/plan/solve-plan";
import { mean, sum, wilson } from "../../extension/core/runs/rates/statistics";

const TASKS = 100;
const FRONTIER = { target: 0.5, width: 0.2, shifts: PAPER_SHIFTS };
const MOST_EVEN = 64;

export interface Scenario {
  /** Turns an even draw from 0 to 1 into a task's true rate. */
  rateOf: (draw: number) => number;
  count: number;
}

export const EVEN_RATES = (draw: number): number => draw;
/** Most real tasks are nearly always won or nearly always lost. This is Beta(1/2, 1/2). */
export const EXTREME_RATES = (draw: number): number => Math.sin((Math.PI * draw) / 2) ** 2;

/** Every way of spending meets the same tasks, and each task the same wins and losses in order. */
class World {
  private readonly tasks;

  constructor(
    private readonly scenario: Scenario,
    seed: string,
  ) {
    const random = seedrandom(seed);
    this.tasks = Array.from({ length: TASKS }, () => {
      const truth = scenario.rateOf(random());
      const luck = Array.from({ length: MOST_EVEN }, () => Number(random() < truth));
      // As in the simulation of refitting, a child misses its action's shift by up to 0.05.
      return { truth, luck, miss: 0.1 * (random() - 0.5) };
    });
  }

  plan(trialsOf: (index: number) => number): Promise<Plan> {
    const seeds = this.tasks.map(({ luck }, index) => {
      const trials = trialsOf(index);
      const wins = sum(luck.slice(0, trials));
      const measured = { rate: wins / trials, trials, interval: wilson(wins, trials) };
      return { task: String(index), measured, skills: [], tokens: 0 };
    });
    const { count } = this.scenario;
    return solvePlan({ seeds, frontier: FRONTIER }, { count }, new AbortController().signal);
  }

  shareInBand({ choices }: Plan): number {
    const landed = choices.filter(({ task, action }) => {
      const { truth = NaN, miss = 0 } = this.tasks[Number(task)] ?? {};
      const child = predict(truth, PAPER_SHIFTS[action] + miss);
      return child >= 0.4 && child <= 0.6;
    });
    return landed.length / choices.length;
  }

  /** One round for every task, then rounds for the unsure ones until there are none. */
  async probeUnsure(): Promise<{ share: number; rollouts: number }> {
    const extra = new Map<number, number>();
    const trialsOf = (index: number): number => ROUND_TRIALS + (extra.get(index) ?? 0);
    const { plan, rollouts } = await settle(await this.plan(trialsOf), Infinity, (unsure) => {
      for (const { task } of unsure) extra.set(Number(task), trialsOf(Number(task)));
      return this.plan(trialsOf);
    });
    return { share: this.shareInBand(plan), rollouts: rollouts + TASKS * ROUND_TRIALS };
  }
}

export interface Comparison {
  /** Of the children, whose true rate lies in the band. */
  share: number;
  rollouts: number;
  /** The fewest with which an even spread reaches that share. */
  evenRollouts: number;
}

export async function compare(scenario: Scenario, runs: number): Promise<Comparison> {
  const worlds = Array.from({ length: runs }, (_, run) => new World(scenario, `probing ${run}`));
  const results = await Promise.all(worlds.map((world) => world.probeUnsure()));
  const share = mean(results.map((result) => result.share)) ?? 0;
  const rollouts = mean(results.map((result) => result.rollouts)) ?? 0;
  let before = 0;
  for (let trials = 1; trials <= MOST_EVEN; trials++) {
    const shares = worlds.map(async (world) => world.shareInBand(await world.plan(() => trials)));
    const reached = mean(await Promise.all(shares)) ?? 0;
    // Rounding up to a whole number for each task would flatter the saving.
    const evenRollouts = TASKS * (trials - (reached - share) / (reached - before));
    if (reached >= share) return { share, rollouts, evenRollouts };
    before = reached;
  }
  return { share, rollouts, evenRollouts: TASKS * MOST_EVEN };
}
