import * as z from "zod";
import { JOBS, writeLargeWorkspace } from "./large-workspace";
import { type Measurement, median, time } from "./measure";
import { inTempFolder, runCli } from "./scene";

const TASKS = 5000;
const REPEATS = 5;

const TELL_PEAK = [
  "--import",
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))',
];

const ratesSchema = z.object({ rates: z.array(z.object({ count: z.literal(JOBS) })) });

/** `rates` finds and hashes every task and reads every job, as the views do when they first fill. */
function measure(count: number): Promise<{ seconds: number[]; peaks: number[] }> {
  return inTempFolder(async (root) => {
    await writeLargeWorkspace(root, count);
    const outputs: { stdout: string; stderr: string }[] = [];
    const seconds = await time(REPEATS, async () =>
      outputs.push(await runCli(root, ["rates", "--json"], TELL_PEAK)),
    );
    for (const { stdout } of outputs) {
      const { rates } = ratesSchema.parse(JSON.parse(stdout));
      if (rates.length !== count) throw new Error(`${rates.length} of ${count} tasks have a rate.`);
    }
    return { seconds, peaks: outputs.map(({ stderr }) => (Number(stderr) * 1024) / 1e6) };
  });
}

export async function run(): Promise<Measurement[]> {
  const small = await measure(TASKS / 10);
  const large = await measure(TASKS);
  const ratios = large.seconds.map((seconds) => seconds / median(small.seconds));
  return [
    { name: "Rates of 500 tasks, 5,000 trials", samples: small.seconds, unit: "s" },
    { name: "Rates of 5,000 tasks, 50,000 trials", samples: large.seconds, unit: "s", target: 2 },
    { name: "Ten times the data takes", samples: ratios, unit: "times", target: 12 },
    { name: "Peak memory", samples: large.peaks, unit: "MB", target: 300 },
  ];
}
