import { Contract } from "../../extension/core/harness/layers/contract";
import { compileHooks } from "../../extension/core/harness/hooks/compile";
import type { Environment } from "../../extension/core/environment/environment";
import { type Measurement, time } from "./measure";

const STEPS = 100;
const EPISODES = 21;
const OUTPUT = "2025-06-15T10:00:00 worker 7 finished job 4711\n".repeat(40);

const HOOKS = `
export function filterAction(action, state) {
  return state.programs.some(({ name }) => name === "vim") ? { block: "No editors." } : action;
}
export function modifyTransition(action, result) {
  return { ...result, output: result.output.split("\\n").slice(0, 20).join("\\n") };
}
export function filterObservation(text) {
  return text.replaceAll("4711", "[hidden]");
}`;

/** Answers at once, so that all the time is the Contract's. */
const INSTANT: Environment = {
  reset: () => Promise.resolve(""),
  observe: () => Promise.resolve(""),
  step: () => Promise.resolve({ output: OUTPUT, exitCode: 0, done: false }),
  evaluate: () => Promise.resolve({ stepGrades: [], reward: 0, rewards: {} }),
  state: () => ({ leg: 0, hasNextInstruction: false, stepIndex: 0, staged: [] }),
  extendTime: () => undefined,
  save: () => Promise.resolve({}),
  restore: () => Promise.resolve(),
  close: () => Promise.resolve(),
};

export async function run(): Promise<Measurement[]> {
  const contract = new Contract(INSTANT, await compileHooks(HOOKS, "hooks.ts"), 0);
  const starts: number[] = [];
  const episodes: number[] = [];
  for (let seed = 0; seed < EPISODES; seed++) {
    starts.push(...(await time(1, () => contract.reset(seed))));
    episodes.push(
      ...(await time(1, async () => {
        for (let step = 0; step < STEPS; step++) {
          await contract.step({ command: `grep -h job /var/log/${step}.log | sort | head -n 40` });
        }
      })),
    );
  }
  await contract.close();
  return [
    {
      name: "A step through all three hooks, with 2 kB of output",
      samples: episodes.map((seconds) => (1000 * seconds) / STEPS),
      unit: "ms",
      target: 1,
    },
    {
      name: "Starting the hooks, once in an episode",
      samples: starts.map((seconds) => 1000 * seconds),
      unit: "ms",
    },
  ];
}
