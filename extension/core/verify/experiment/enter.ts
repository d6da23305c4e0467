// Brings a container to a scenario.
import { SUBMIT } from "../../environment/environment";
import type { Runtime } from "../../environment/runtime";
import { SOLUTION_FOLDER } from "../../environment/setup";
import { TerminalEnvironment, type TerminalOptions } from "../../environment/terminal";
import type { SandboxFile } from "../../sandbox/sandbox";
import { SOLVE_SCRIPT } from "../../task/oracle";
import type { Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import { type Applied, applyMutation, originalsFor, SCRIPT_TIMEOUT_SEC } from "../mutants/apply";
import { ReplayedEnvironment } from "./replayed";
import { isWorkedOn, type Scenario } from "./scenario";

/** What the agent finds, and what the oracle leaves. */
export const UNTOUCHED: Scenario = { stepIndex: 0, solved: false };
export const SOLVED: Scenario = { stepIndex: 0, solved: true };

export interface ScenarioOptions extends TerminalOptions {
  /** What an undo puts back, where the container starts with the oracle's work in it. */
  originals?: SandboxFile[];
  /** Of the scenario's `removed`, the files that the tests get back. */
  returned?: SandboxFile[];
}

export interface OpenScenario {
  environment: TerminalEnvironment;
  /** Set if the scenario has a mutation. */
  applied?: Applied;
}

/** Starts an environment and brings it to the scenario. The caller closes it, unless this throws. */
export async function enterScenario(
  runtime: Runtime,
  task: Task,
  scenario: Scenario,
  { originals, returned, ...options }: ScenarioOptions,
  operation: Operation,
): Promise<OpenScenario> {
  const withSolution = isWorkedOn(scenario) || options.withSolution;
  const environment = scenario.rollout
    ? new ReplayedEnvironment(
        scenario.rollout,
        runtime,
        task,
        { ...options, withSolution: false },
        operation,
      )
    : new TerminalEnvironment(runtime, task, { ...options, withSolution }, operation);
  try {
    const applied = await arrange(environment, scenario, originals, operation.signal);
    if (returned) await environment.sandbox.main.upload(returned, [], { keepsTimes: true });
    return { environment, applied };
  } catch (error) {
    await environment.close();
    throw error;
  }
}

/** A running environment in the state in which a finding was made. The caller closes it. */
export async function openScenario(
  runtime: Runtime,
  task: Task,
  scenario: Scenario,
  operation: Operation,
): Promise<TerminalEnvironment> {
  return (await enterScenario(runtime, task, scenario, {}, operation)).environment;
}

async function arrange(
  environment: TerminalEnvironment,
  { stepIndex, removed, script, solved, mutation }: Scenario,
  knownOriginals: SandboxFile[] | undefined,
  signal: AbortSignal,
): Promise<Applied | undefined> {
  await environment.reset();
  for (let earlier = 0; earlier < stepIndex; earlier++) {
    await environment.step({ command: SOLVE_SCRIPT });
    await environment.step(SUBMIT);
  }
  const { main } = environment.sandbox;
  if (stepIndex > 0 && !solved) await main.upload([], [SOLUTION_FOLDER]);
  if (removed) await main.run(["rm", "-rf", "--", ...removed], { user: "0", signal });
  if (script) {
    const options = { ...environment.agent, timeoutSec: SCRIPT_TIMEOUT_SEC, signal };
    await main.run(["bash", "-c", script], options);
  }
  const originals = knownOriginals ?? (mutation ? await originalsFor(main, mutation) : []);
  environment.startClock();
  if (solved) await environment.step({ command: SOLVE_SCRIPT });
  return mutation && applyMutation(main, mutation, originals, { ...environment.agent, signal });
}
