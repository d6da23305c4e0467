import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { listTasks } from "../../extension/core/task/listing";
import { TEMPLATES } from "../../extension/core/task/templates/templates";
import { type Measurement, time } from "./measure";

const TASKS = 5000;

/** The templates' task.toml in turn, beside the other entries of a task's top folder. */
function writeTasks(root: string): void {
  const configs = Object.values(TEMPLATES).map(({ files }) => files["task.toml"] ?? "");
  for (let index = 0; index < TASKS; index++) {
    const folder = path.join(root, `task-${index}`);
    for (const name of ["environment", "solution", "tests"])
      fs.mkdirSync(path.join(folder, name), { recursive: true });
    fs.writeFileSync(path.join(folder, "instruction.md"), "");
    fs.writeFileSync(path.join(folder, "task.toml"), configs[index % configs.length] ?? "");
  }
}

export async function run(): Promise<Measurement[]> {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-bench-"));
  try {
    writeTasks(root);
    const stalls: number[] = [];
    const samples = await time(5, async () => {
      const delay = monitorEventLoopDelay({ resolution: 1 });
      delay.enable();
      const listed = (await listTasks(root)).filter(({ failure }) => !failure);
      delay.disable();
      stalls.push(delay.max / 1e6);
      if (listed.length !== TASKS) throw new Error(`${listed.length} tasks were listed.`);
    });
    return [
      { name: "List 5,000 tasks", samples, unit: "s", target: 2 },
      { name: "The first of those listings", samples: samples.slice(0, 1), unit: "s", target: 2 },
      { name: "Longest stall of the event loop", samples: stalls, unit: "ms", target: 100 },
    ];
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}
