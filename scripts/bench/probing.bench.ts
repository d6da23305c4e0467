import type { Measurement } from "./measure";
import { compare, EVEN_RATES, EXTREME_RATES, type Scenario } from "./probing";

const RUNS = 100;

const SCENARIOS: Record<string, Scenario> = {
  "Even rates, 20 of 100 tasks": { rateOf: EVEN_RATES, count: 20 },
  "Even rates, all 100": { rateOf: EVEN_RATES, count: 100 },
  "Extreme rates, 20 of 100 tasks": { rateOf: EXTREME_RATES, count: 20 },
  "Extreme rates, all 100": { rateOf: EXTREME_RATES, count: 100 },
};

export async function run(): Promise<Measurement[]> {
  const measurements: Measurement[] = [];
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    const { share, rollouts, evenRollouts } = await compare(scenario, RUNS);
    measurements.push(
      { name: `${name}: children in the band`, samples: [100 * share], unit: "%" },
      { name: "  Probing the unsure", samples: [rollouts], unit: "rollouts" },
      { name: "  An even spread, for that share", samples: [evenRollouts], unit: "rollouts" },
      {
        name: "  The first against the second",
        samples: [(100 * rollouts) / evenRollouts],
        unit: "%",
        target: 70,
      },
    );
  }
  return measurements;
}
