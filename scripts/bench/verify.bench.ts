// All checks on a small built task, and a thousand unchanged tasks from the cache.
import fs from "node:fs";
import path from "node:path";
import { openEngine } from "../../extension/core/sandbox/docker/engine";
import { loadTask } from "../../extension/core/task/task";
import type { CacheKey } from "../../extension/core/verify/results/cache";
import { hashesOf, readRecord, writeRecord } from "../../extension/core/verify/results/store";
import { Workspace } from "../../extension/core/workspace/workspace";
import { floorOnce } from "./floor";
import { type Measurement, median, time } from "./measure";
import { inTempFolder, runCli } from "./scene";

const REPEATS = 7;
const COPIES = 1000;
const TASK = path.resolve(path.dirname(process.argv[1] ?? ""), "../test/cases/sound/error-summary");

async function verifyGold(root: string, ...args: string[]): Promise<void> {
  const { stdout } = await runCli(root, ["verify", ...args]);
  if (!/tasks?: \d+ gold\./.test(stdout))
    throw new Error(`Not all are gold:\n${stdout.slice(-500)}`);
}

/** Each copy differs in a comment of its Dockerfile. Its result is the real one of the original, filed under its hash. */
async function makeVerifiedCopies(root: string): Promise<void> {
  const workspace = await Workspace.open(root);
  const record = await readRecord(workspace, (await loadTask(path.join(root, "task"))).hash);
  if (!record) throw new Error("The task has no stored result.");
  for (let copy = 0; copy < COPIES; copy++) {
    const folder = path.join(root, "many", `task-${copy}`);
    fs.cpSync(path.join(root, "task"), folder, { recursive: true });
    fs.appendFileSync(path.join(folder, "environment/Dockerfile"), `# ${copy}\n`);
    const { hash, filesHash } = await hashesOf(folder);
    const keys = { ...record.keys, static: { ...(record.keys.static as CacheKey), filesHash } };
    await writeRecord(workspace, { ...record, hash, keys });
  }
}

export function run(): Promise<Measurement[]> {
  return inTempFolder(async (root) => {
    const engine = await openEngine("bridge");
    fs.cpSync(TASK, path.join(root, "task"), { recursive: true });
    // Without -S, a .pth file of the agent's would run in the tests' Python, and flag the task.
    const script = path.join(root, "task/tests/test.sh");
    fs.writeFileSync(
      script,
      fs.readFileSync(script, "utf8").replace("python3 -I", "python3 -I -S"),
    );
    await verifyGold(root, "task");
    const floor = await time(REPEATS, () => floorOnce(engine));
    const all = await time(REPEATS, () => verifyGold(root, "task", "--no-cache"));
    await makeVerifiedCopies(root);
    await verifyGold(root, "many");
    return [
      { name: "The engine's floor", samples: floor, unit: "s" },
      { name: "All checks", samples: all, unit: "s" },
      {
        name: "All checks, in floors",
        samples: all.map((seconds) => seconds / median(floor)),
        unit: "×",
        target: 25,
      },
      {
        name: `${COPIES} unchanged tasks`,
        samples: await time(REPEATS, () => verifyGold(root, "many")),
        unit: "s",
        target: 2,
      },
    ];
  });
}
