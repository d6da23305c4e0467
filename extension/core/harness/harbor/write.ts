// Writes a harnessed task as a folder that Harbor runs.
import { mkdtemp, rm } from "node:fs/promises";
import os from "node:os";
import path from "node:path";
import type { Runtime } from "../../environment/runtime";
import { loadTask, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import type { Harness } from "../load";
import { bakeStage } from "./bake";
import { requireChainable, writeChain } from "./chain";
import { copyContent } from "./copy";
import { attachHooks, HOOKED_AGENTS, writeHookRunner } from "./hooks";
import { hasContract, type Leg, legsOf } from "./legs";
import { notCarried } from "./refusal";
import { effectOfStage } from "./stage-effect";

export interface HarborRequest {
  task: Task;
  harness: Harness;
  /** The task's new folder. */
  copy: string;
  /** A folder outside `copy`, for the classes that run hooks. Tasks may share it. */
  hooksFolder: string;
  /** Harbor's name for the agent, such as terminus-2. */
  agent: string;
}

export interface HarborNeeds {
  /** What to name to Harbor as the agent: the given name, or the import path of its class with hooks. */
  agent: string;
  /** For Harbor's process. PYTHONPATH goes before any other. ENVWRIGHT_SEED may be added, to seed the hooks. */
  env: Record<string, string>;
  /** What differs under Harbor. */
  warnings: string[];
}

/**
 * Stages go into the image, a Chain becomes steps, and Contracts and `maxSteps` go to the agent's
 * class. Throws `not-carried` for what cannot be carried over. It takes no slot.
 */
export async function writeForHarbor(
  runtime: Runtime,
  { task, harness, copy, hooksFolder, agent }: HarborRequest,
  operation: Operation,
): Promise<HarborNeeds> {
  const hooked = requireCarriable(task, harness, agent);
  const warnings = await writeContainerLayers(runtime, task, harness, copy, operation);
  if (!hooked) return { agent, env: {}, warnings };
  await attachHooks(task, harness, copy);
  await writeHookRunner(hooksFolder);
  return {
    agent: hooked,
    env: { PYTHONPATH: hooksFolder, ENVWRIGHT_NODE: process.execPath },
    warnings,
  };
}

/** Refuses what it can without a container. Gives the agent's class, if the harness needs hooks. */
export function requireCarriable(task: Task, harness: Harness, agent: string): string | undefined {
  chainableLegs(task, harness);
  if (!hasContract(harness) && !harness.maxSteps) return undefined;
  if (Object.hasOwn(HOOKED_AGENTS, agent)) return HOOKED_AGENTS[agent];
  throw notCarried(
    `${hasContract(harness) ? "A Contract" : "A harness's maxSteps"} cannot hold for Harbor's agent ${agent}.`,
    `Choose one of these agents: ${Object.keys(HOOKED_AGENTS).join(", ")}.`,
  );
}

function chainableLegs(task: Task, harness: Harness): [Leg, ...Leg[]] {
  const legs = legsOf(task, harness);
  if (legs.length > 1) requireChainable(legs.map((leg) => leg.task));
  return legs;
}

/** The Stages and Chains alone, so that `copy` can still be verified. Gives warnings. */
export async function writeContainerLayers(
  runtime: Runtime,
  task: Task,
  harness: Harness,
  copy: string,
  operation: Operation,
): Promise<string[]> {
  const [first, ...later] = chainableLegs(task, harness);
  const warnings: string[] = [];
  async function writeLeg({ task: own, stage }: Leg, to: string, archive?: string): Promise<Task> {
    await copyContent(own, to);
    if (stage.length) {
      const effect = await effectOfStage(runtime, own, stage, operation);
      if (typeof effect === "string") throw notCarried(effect);
      await bakeStage(own, effect, to, archive);
      warnings.push(...effect.warnings);
    }
    return loadTask(to);
  }
  if (!later.length) {
    await writeLeg(first, copy);
    return warnings;
  }
  const scratch = await mkdtemp(path.join(os.tmpdir(), "envwright-chain-"));
  try {
    const write = (leg: Leg, place: number): Promise<Task> =>
      writeLeg(leg, path.join(scratch, `${place}`, leg.task.name), `envwright-stage-${place}.tar`);
    const tasks: [Task, ...Task[]] = [await write(first, 1)];
    for (const leg of later) tasks.push(await write(leg, tasks.length + 1));
    await writeChain(runtime, tasks, copy, operation);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
  return [
    ...warnings,
    "Under Harbor the Chain's tasks share one container, and the agent begins a new conversation for each.",
  ];
}
