// What a dataset holds of its harness, beside the tasks.
import path from "node:path";
import { HOOKED_AGENTS, writeHookRunner } from "../../harness/harbor/hooks";
import { hasContract } from "../../harness/harbor/legs";
import type { Harness, Layer } from "../../harness/load";
import { hashTask } from "../../task/hash";
import type { Task } from "../../task/task";
import { escapeMarkdown } from "../../verify/reports/markdown";
import type { Manifest } from "./manifest";

export const HOOKS_FOLDER = "_hooks";

type Carried = NonNullable<Manifest["harness"]>;

function allLayers({ layers }: Harness): Layer[] {
  return layers.flatMap((layer) => [
    layer,
    ...(layer.kind === "chain" && layer.harness ? allLayers(layer.harness) : []),
  ]);
}

export function chainedTasks(harness: Harness): Task[] {
  return allLayers(harness).flatMap((layer) => (layer.kind === "chain" ? layer.task : []));
}

/** Writes what Contracts need into `dataset`, and gives the manifest's record of the harness. */
export async function carryHarness(harness: Harness, dataset: string): Promise<Carried> {
  const { name, hash, maxSteps } = harness;
  const layers = allLayers(harness);
  const chained = chainedTasks(harness).map((task) => ({ name: task.name, hash: task.hash }));
  const record = { name, hash, layers: layers.map(({ kind }) => kind), maxSteps, chained };
  if (!hasContract(harness)) return record;
  const folder = path.join(dataset, HOOKS_FOLDER);
  await writeHookRunner(folder);
  const hooks = {
    folder: HOOKS_FOLDER,
    hash: (await hashTask(folder)).hash,
    agents: HOOKED_AGENTS,
  };
  return { ...record, hooks };
}

/** For the card. An older manifest lists no layers, and had only Stages. */
export function harnessFacts({ name, layers = ["stage"], hooks }: Carried): string[] {
  const harness = `the harness ${escapeMarkdown(name)}`;
  return [
    layers.includes("stage") && `The Stage of ${harness} is built into each image.`,
    layers.includes("chain") &&
      `The Chain of ${harness} gives each task its steps. The reward is 1 only if every step passes.`,
    hooks && `Each task has the Contract of ${harness}.`,
  ].filter((fact) => typeof fact === "string");
}

export function contractSection({ hooks, maxSteps }: Carried): string {
  if (!hooks) return "";
  const limit = maxSteps ? ` They also end an episode after ${maxSteps} turns.` : "";
  return [
    "## Running with the Contract",
    `Put \`${hooks.folder}\` on Harbor's \`PYTHONPATH\`, and name one of these classes as the agent. Each takes the arguments of Harbor's own.${limit} The hooks run beside Harbor, on a machine with Node 20 or later. With any other agent, a task fails its healthcheck and gets no reward.`,
    Object.entries(hooks.agents)
      .map(([agent, className]) => `- For ${agent}: \`${className}\``)
      .join("\n"),
    "A Contract shapes habits, and is no security boundary. Hooks see the text of each command and what it prints. An agent can get round them with a script file, a program's other name, a shell or interpreter of its own, or by writing to the terminal directly. The oracle runs its solution as a file, so no hook sees it. No command of the verifier passes a hook.",
  ].join("\n\n");
}
