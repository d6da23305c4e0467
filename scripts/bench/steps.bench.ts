import { replayPolicy } from "../../extension/core/policy/scripted";
import { runJob } from "../../extension/core/rollout/job";
import { turnByTurn } from "../../extension/core/rollout/turn-by-turn";
import type { StepView } from "../../extension/core/runs/views/step-view";
import { readTrajectoryView } from "../../extension/core/runs/views/trajectory-view";
import { silentOperation } from "../../extension/core/util/operation";
import { type Measurement, time } from "./measure";
import { requireWins, withTrivialTask } from "./scene";

const STEPS = 10_000;
const BATCH = 1000;

const peakMib = (): number => process.resourceUsage().maxRSS / 1024;

export function run(): Promise<Measurement[]> {
  return withTrivialTask(async (host, task) => {
    /** Gives the trial's folder. */
    async function replay(commands: string[], onStep: (step: StepView) => void): Promise<string> {
      const actions = [...commands, ": > /tmp/done"].map((command) => ({ command }));
      const { trials } = await runJob(
        host,
        {
          tasks: [task],
          policy: turnByTurn(replayPolicy({ name: "replay", kind: "replay", hash: "" }, actions)),
          limits: { stepTimeoutSec: 600 },
          onStep: (_, step) => onStep(step),
        },
        silentOperation(),
      );
      requireWins(trials, 1);
      return trials[0]?.folder ?? "";
    }

    // First, since the peak never falls.
    const floods: { peak: number; seconds: number }[] = [];
    await replay(["yes | head -c 100000000", "yes | head -c 1000000000"], (step) => {
      if (step.command?.startsWith("yes"))
        floods.push({ peak: peakMib(), seconds: step.seconds ?? NaN });
    });
    const [small, large] = floods;
    if (!small || !large) throw new Error("The commands did not run.");

    const marks: number[] = [];
    const commands = Array.from({ length: STEPS + 1 }, (_, index) => `echo line ${index}`);
    const folder = await replay(commands, ({ number }) => {
      if (number % BATCH === 2) marks.push(performance.now());
    });
    return [
      {
        name: "A step, with its echo and the saving of it",
        samples: marks.slice(1).map((mark, index) => (mark - (marks[index] ?? NaN)) / BATCH),
        unit: "ms",
        target: 5,
      },
      {
        name: "Read and mark a trajectory of 10,000 steps",
        samples: await time(5, () => readTrajectoryView(folder)),
        unit: "s",
        target: 1,
      },
      { name: "1 GB of output from one command", samples: [large.seconds], unit: "s" },
      { name: "Peak memory after 0.1 GB", samples: [small.peak], unit: "MiB" },
      { name: "More after 1 GB", samples: [large.peak - small.peak], unit: "MiB", target: 32 },
    ];
  });
}
