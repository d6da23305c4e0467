// Whole commands on built images, beside the least that the engine needs and beside Harbor.
import fs from "node:fs";
import path from "node:path";
import pLimit from "p-limit";
import { listJobs, readJob } from "../../extension/core/runs/jobs/jobs";
import { type Engine, openEngine } from "../../extension/core/sandbox/docker/engine";
import { plural } from "../../extension/core/util/text";
import { Workspace } from "../../extension/core/workspace/workspace";
import { floorOnce } from "./floor";
import { type Measurement, median, time } from "./measure";
import { BASE_IMAGE, execute, inTempFolder, requireWins, runCli, writeTrivialTask } from "./scene";

const SIZES = [
  { trials: 1, repeats: 9, target: 3 },
  { trials: 16, repeats: 5, target: 2 },
];
const HARBOR_REPEATS = 3;

interface HarborRun {
  trials: number;
  atOnce: number;
  /** Harbor waits for each container to end by itself, unless its Compose file says not to. */
  waits: boolean;
}

/** Harbor gets its best case: an image that needs no build and is kept, and no telemetry. */
async function runHarbor(engine: Engine, { trials, atOnce, waits }: HarborRun): Promise<number[]> {
  const peers = process.env.ENVWRIGHT_PEERS;
  if (!peers) throw new Error('Harbor is not installed. Run this with "npm run bench".');
  return inTempFolder(async (root) => {
    await writeTrivialTask(
      path.join(root, "task"),
      `[environment]\ndocker_image = "${BASE_IMAGE}"\n`,
    );
    const main = {
      ...(!engine.bridge && { network_mode: "none" }),
      ...(!waits && { stop_grace_period: "0s" }),
    };
    const overlay = path.join(root, "overlay.json");
    fs.writeFileSync(overlay, JSON.stringify({ services: { main } }));
    const config = {
      job_name: "job",
      jobs_dir: root,
      quiet: true,
      n_attempts: trials,
      n_concurrent_trials: atOnce,
      agents: [{ name: "oracle" }],
      tasks: [{ path: "task" }],
      environment: { delete: false, extra_docker_compose: [overlay] },
    };
    fs.writeFileSync(path.join(root, "job.json"), JSON.stringify(config));
    const env = { ...process.env, HARBOR_TELEMETRY: "0", LITELLM_LOCAL_MODEL_COST_MAP: "True" };
    const seconds = await time(1, () =>
      execute(path.join(peers, "bin/harbor"), ["run", "--config", "job.json"], { cwd: root, env }),
    );
    requireWins((await readJob(path.join(root, "job"))).trials, trials);
    return seconds;
  });
}

/** Tries each number of trials at once, and repeats the fastest. */
async function bestOfHarbor(engine: Engine, trials: number, waits: boolean): Promise<number[]> {
  let best = { atOnce: 0, samples: [Infinity] };
  for (const atOnce of new Set([4, 8, 16].map((most) => Math.min(most, trials)))) {
    const samples = await runHarbor(engine, { trials, atOnce, waits });
    if (median(samples) < median(best.samples)) best = { atOnce, samples };
  }
  while (best.samples.length < HARBOR_REPEATS) {
    best.samples.push(...(await runHarbor(engine, { trials, atOnce: best.atOnce, waits })));
  }
  return best.samples;
}

function measure(
  engine: Engine,
  { trials, repeats, target }: (typeof SIZES)[number],
): Promise<Measurement[]> {
  return inTempFolder(async (root) => {
    await writeTrivialTask(path.join(root, "task"));
    const workspace = await Workspace.open(root);
    const runOurs = (count: number): Promise<unknown> =>
      runCli(root, ["run", "task", "--policy", "oracle", "-n", String(count)]);
    const runFloor = (): Promise<unknown> =>
      pLimit(workspace.jobs).map(Array.from({ length: trials }), () => floorOnce(engine));
    await runOurs(1);
    const floor: number[] = [];
    const ours: number[] = [];
    // In turns, so that a busy moment of the machine falls on both.
    for (let repeat = 0; repeat < repeats; repeat++) {
      floor.push(...(await time(1, runFloor)));
      ours.push(...(await time(1, () => runOurs(trials))));
    }
    requireWins(
      (await listJobs(workspace)).flatMap((job) => job.trials),
      1 + repeats * trials,
    );

    const rows = (name: string, samples: number[], most?: number): Measurement[] => [
      { name: `${plural(trials, "oracle trial")}: ${name}`, samples, unit: "s" },
      {
        name: "  over the floor",
        samples: samples.map((one) => one / median(floor)),
        unit: "times",
        target: most,
      },
    ];
    return [
      { name: `${plural(trials, "container")}: the floor`, samples: floor, unit: "s" },
      ...rows("Envwright", ours, target),
      ...rows("Harbor", await bestOfHarbor(engine, trials, true)),
      ...rows("Harbor without its wait", await bestOfHarbor(engine, trials, false)),
    ];
  });
}

export async function run(): Promise<Measurement[]> {
  const engine = await openEngine("bridge");
  const measurements: Measurement[] = [];
  for (const size of SIZES) measurements.push(...(await measure(engine, size)));
  return measurements;
}
