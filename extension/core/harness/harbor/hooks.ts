// Gives a task its Contracts, and Harbor the classes that run them.
import { cp } from "node:fs/promises";
import path from "node:path";
import { bundledFile } from "../../files/bundle";
import { writeAtomic, writeJson } from "../../files/files";
import { setTomlValue } from "../../files/toml-edit";
import { TASK_FILE } from "../../task/config";
import { loadTask, readTaskText, type Task } from "../../task/task";
import type { StackLayer } from "../layers/stack";
import type { Harness } from "../load";
import { LAYERS_FILE, type LayersFile, type Outline } from "./layers-file";

/** By Harbor's name for an agent, the class that is that agent with hooks. */
export const HOOKED_AGENTS: Record<string, string> = {
  "terminus-2": "envwright_hooks.terminus:Terminus2",
  "mini-swe-agent": "envwright_hooks.mini:MiniSweAgent",
  "claude-code": "envwright_hooks.claude:ClaudeCode",
  oracle: "envwright_hooks.oracle:Oracle",
};

/** Only those classes set the variable. Harbor quotes a failed check, so it says what to do. */
const GATE = `test -n "$ENVWRIGHT_HOOKS" || exit 1 # This task has a Contract, and runs only with an agent class from envwright_hooks. See the dataset's README.`;

/** After this, the task in `copy` starts only under one of `HOOKED_AGENTS`. */
export async function attachHooks(task: Task, harness: Harness, copy: string): Promise<void> {
  const file: LayersFile = {
    version: 1,
    maxSteps: harness.maxSteps,
    task: { steps: task.steps.length },
    layers: outlineLayers(harness),
  };
  await writeJson(path.join(copy, LAYERS_FILE), file);
  const written = await loadTask(copy);
  const own = written.config.environment.healthcheck;
  const settings: Record<string, string | number> = own
    ? { command: `${GATE}\n${own.command}` }
    : { command: GATE, interval_sec: 1 };
  let config = await readTaskText(written, TASK_FILE);
  for (const [key, value] of Object.entries(settings))
    config = setTomlValue(config, ["environment", "healthcheck", key], value, TASK_FILE);
  await writeAtomic(path.join(copy, TASK_FILE), config);
}

function outlineLayers({ layers, folder }: Harness): StackLayer<Outline>[] {
  return layers.map((layer) => {
    if (layer.kind === "stage") return { kind: "stage", actions: [] };
    if (layer.kind === "contract") {
      const file = path.relative(folder, layer.hooks.file);
      return { kind: "contract", hooks: { ...layer.hooks, file } };
    }
    const harness = layer.harness && { layers: outlineLayers(layer.harness) };
    return { kind: "chain", task: { steps: layer.task.steps.length }, harness };
  });
}

/**
 * Writes the Python package of `HOOKED_AGENTS` into `folder`, for Harbor's PYTHONPATH. It lies
 * outside every task, since it runs on the host and no task's file may.
 */
export async function writeHookRunner(folder: string): Promise<void> {
  const home = path.join(folder, "envwright_hooks");
  await cp(bundledFile("harbor-hooks"), home, { recursive: true });
  for (const name of ["harbor-hooks.worker.js", "hooks.worker.js", "THIRD-PARTY-NOTICES.txt"])
    await cp(bundledFile(name), path.join(home, name));
  await writeJson(path.join(home, "package.json"), { type: "commonjs" });
}
