import seedrandom from "seedrandom";
import { PAPER_SHIFTS } from "../../extension/core/forge/actions";
import type { Plan, Seed } from "../../extension/core/forge/plan/plan";
import { solvePlan } from "../../extension/core/forge/plan/solve-plan";
import { givenSkills } from "../../extension/core/forge/skills";
import { type Measurement, time } from "./measure";

const FRONTIER = { target: 0.5, width: 0.2, shifts: PAPER_SHIFTS };
const SOMETIMES_OPTIONAL = ["docker", "scheduling", "edge_cases", "alternate_fixture"];

/** Rates from 16 rollouts, and targets that a plan by score alone would miss. */
function planOf(tasks: number, targets: number): () => Promise<Plan> {
  const random = seedrandom(`plan ${tasks}`);
  const skills = Array.from(
    { length: targets },
    (_, index) => SOMETIMES_OPTIONAL[index] ?? `skill${index}`,
  );
  const seeds = Array.from({ length: tasks }, (_, index): Seed => ({
    task: `task-${index}`,
    measured: { rate: Math.floor(random() * 17) / 16 },
    skills: givenSkills(
      skills.filter(() => random() < 0.1),
      "benchmark",
    ),
    tokens: 25_000,
  }));
  const count = tasks / 5;
  const cover = Object.fromEntries(
    skills.map((skill) => [skill, Math.ceil(count * (0.1 + random() * 0.12))]),
  );
  return () =>
    solvePlan({ seeds, frontier: FRONTIER }, { count, cover }, new AbortController().signal);
}

export async function run(): Promise<Measurement[]> {
  const small = await time(5, planOf(100, 5));
  const plan = planOf(10_000, 30);
  const gaps: number[] = [];
  const large = await time(3, async () => {
    const { gap, objective } = await plan();
    gaps.push(gap === null || objective === null ? Infinity : (100 * gap) / objective);
  });
  const peak = process.resourceUsage().maxRSS / 1024;
  return [
    { name: "Plan 100 tasks, 5 targets, with baselines", samples: small, unit: "s", target: 0.2 },
    {
      name: "Plan 10,000 tasks, 30 targets, with baselines",
      samples: large,
      unit: "s",
      target: 10,
    },
    { name: "Its gap to the optimum", samples: gaps, unit: "%" },
    { name: "Peak memory", samples: [peak], unit: "MiB", target: 1024 },
  ];
}
