// Spends rollouts on a plan's unsure choices, and plans again after each round.
import type { Plan, Unsure } from "./plan";

/** For each unsure task in a round. Small rounds stop sooner on a task that drops out of the plan. */
export const ROUND_TRIALS = 4;

export interface Settled {
  plan: Plan;
  rounds: number;
  rollouts: number;
}

/**
 * `probe` gives each task `ROUND_TRIALS` more rollouts, and returns the new plan. Without a
 * `budget` of rollouts there is one round; with one, they go on until no choice is unsure.
 */
export async function settle(
  first: Plan,
  budget: number | undefined,
  probe: (tasks: Unsure[]) => Promise<Plan>,
): Promise<Settled> {
  const most = budget ?? first.unsure.length * ROUND_TRIALS;
  const trialsIn = ({ tasks }: Plan, name: string): number | undefined =>
    tasks.find(({ task }) => task === name)?.measured?.trials;
  // A task whose rollouts end only in errors would stay unsure, and use up the budget.
  const stuck = new Set<string>();
  let [plan, rounds, rollouts] = [first, 0, 0];
  for (;;) {
    const room = Math.floor((most - rollouts) / ROUND_TRIALS);
    const tasks = plan.unsure.filter(({ task }) => !stuck.has(task)).slice(0, room);
    if (!tasks.length) return { plan, rounds, rollouts };
    const next = await probe(tasks);
    for (const { task } of tasks)
      if (trialsIn(next, task) === trialsIn(plan, task)) stuck.add(task);
    [plan, rounds, rollouts] = [next, rounds + 1, rollouts + tasks.length * ROUND_TRIALS];
  }
}
