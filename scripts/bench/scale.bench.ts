import path from "node:path";
import pLimit from "p-limit";
import * as z from "zod";
import { ORACLE } from "../../extension/core/policy/scripted";
import { type Binding, RECORD_VERSION, taskRef } from "../../extension/core/runs/records";
import { createJob, saveJob } from "../../extension/core/runs/write-job";
import { TrialWriter } from "../../extension/core/runs/write-trial";
import type { Trial } from "../../extension/core/runs/trials";
import type { Task } from "../../extension/core/task/task";
import { Workspace } from "../../extension/core/workspace/workspace";
import { type Measurement, median, time } from "./measure";
import { inTempFolder, runCli, writeTrivialTask } from "./scene";

const TASKS = 5000;
const JOBS = 10;
const REPEATS = 5;

const TELL_PEAK = [
  "--import",
  'data:text/javascript,process.on("exit", () => console.error(process.resourceUsage().maxRSS))',
];

const ratesSchema = z.object({ rates: z.array(z.object({ count: z.literal(JOBS) })) });

async function writeTrial(jobFolder: string, binding: Binding): Promise<Trial> {
  const reward = binding.seed % 2;
  const writer = new TrialWriter(jobFolder, binding);
  await writer.begin();
  const spent = {
    steps: 12,
    seconds: 60,
    promptTokens: 9000,
    completionTokens: 800,
    costUsd: 0.02,
  };
  return writer.finish(
    { reward, ending: "submitted", ...spent },
    { reward, rewards: { reward }, legs: [] },
  );
}

/** One trial of each task, stored by the product's own writers. No episode is played. */
async function writeJob(workspace: Workspace, tasks: Task[], seed: number): Promise<void> {
  const refs = tasks.map((task) => taskRef(workspace, task));
  const common = { version: RECORD_VERSION, policy: ORACLE.identity, seed } as const;
  const job = await createJob(workspace, { ...common, tasks: refs, trials: 1, limits: {} });
  const trials = await pLimit(16).map(refs, (task) =>
    writeTrial(job.folder, { ...common, task, index: 0, startedAt: new Date().toISOString() }),
  );
  await saveJob({ ...job, trials, status: "finished" });
}

/** `rates` finds and hashes every task and reads every job, as the views do when they first fill. */
function measure(count: number): Promise<{ seconds: number[]; peaks: number[] }> {
  return inTempFolder(async (root) => {
    const workspace = await Workspace.open(root);
    const tasks = await pLimit(8).map(Array.from({ length: count }), (_, index) =>
      writeTrivialTask(path.join(root, "tasks", `task-${index}`)),
    );
    for (let seed = 0; seed < JOBS; seed++) await writeJob(workspace, tasks, seed);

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
