// A state that a check puts a container in, as plain data, so that a person can return to it.
import * as z from "zod";
import { SUBMIT } from "../environment/environment";
import type { Runtime } from "../environment/runtime";
import { SOLUTION_FOLDER } from "../environment/setup";
import { TerminalEnvironment, type TerminalOptions } from "../environment/terminal";
import { SOLVE_SCRIPT } from "../task/oracle";
import type { Task } from "../task/task";
import type { Operation } from "../workspace/operation";
import { type Applied, applyMutation, originalsFor } from "./mutants/apply";
import { mutationSchema } from "./mutants/mutation";

const SCRIPT_TIMEOUT_SEC = 60;

export const sceneSchema = z.object({
  /** The oracle has solved the parts before this one. */
  part: z.int().min(0),
  /** Paths that root takes away first. */
  removed: z.array(z.string()).optional(),
  /** What the agent runs next. */
  script: z.string().optional(),
  /** Then the oracle runs, for this part and the later ones. */
  solved: z.boolean(),
  /** What is done to its work. */
  mutation: mutationSchema.optional(),
});

export type Scene = z.infer<typeof sceneSchema>;

export function environmentFor(
  runtime: Runtime,
  task: Task,
  scene: Scene,
  options: TerminalOptions,
  operation: Operation,
): TerminalEnvironment {
  const withSolution = scene.solved || scene.part > 0;
  return new TerminalEnvironment(runtime, task, { ...options, withSolution }, operation);
}

/** Brings a new environment to the scene, and tells what became of its mutation. */
export async function enterScene(
  environment: TerminalEnvironment,
  { part, removed, script, solved, mutation }: Scene,
  signal: AbortSignal,
): Promise<Applied | undefined> {
  await environment.reset();
  for (let earlier = 0; earlier < part; earlier++) {
    await environment.step({ command: SOLVE_SCRIPT });
    await environment.step(SUBMIT);
  }
  const { main } = environment.sandbox;
  if (part > 0 && !solved) await main.upload([], [SOLUTION_FOLDER]);
  if (removed) await main.run(["rm", "-rf", "--", ...removed], { user: "0", signal });
  if (script) {
    const options = { ...environment.agent, timeoutSec: SCRIPT_TIMEOUT_SEC, signal };
    await main.run(["bash", "-c", script], options);
  }
  const originals = mutation ? await originalsFor(main, mutation) : [];
  environment.startClock();
  if (solved) await environment.step({ command: SOLVE_SCRIPT });
  return mutation && applyMutation(main, mutation, originals);
}

/** A running environment in the state in which a finding was made. The caller closes it. */
export async function openScene(
  runtime: Runtime,
  task: Task,
  scene: Scene,
  operation: Operation,
): Promise<TerminalEnvironment> {
  const environment = environmentFor(runtime, task, scene, {}, operation);
  try {
    await enterScene(environment, scene, operation.signal);
    return environment;
  } catch (error) {
    await environment.close();
    throw error;
  }
}
