import {
  type Action,
  type EnvironmentState,
  SUBMIT,
  type Transition,
} from "../environment/environment";
import { oracleCommands, requireSolutionFolder, SOLVE_SCRIPT } from "../task/oracle";
import type { TaskStep } from "../task/steps";
import { type ScriptCommand, splitScript } from "../task/shell";
import { hasOracle, type Task } from "../task/task";
import { EnvwrightError } from "../errors/errors";
import { FINISHED, type Move, type Player, type Policy, type PolicyIdentity } from "./policy";

/** The moves of one leg. Each `yield` gives back what the environment answered. */
export type StepScript = Generator<Move, void, Transition | undefined>;

/** Starts a new script with each leg. The episode stops when one ends within its leg. */
export function stepByStep(scriptFor: (state: EnvironmentState) => Promise<StepScript>): Player {
  let current: { leg: number; script: StepScript } | undefined;
  return {
    async next({ state, transition }) {
      if (current?.leg !== state.leg) current = { leg: state.leg, script: await scriptFor(state) };
      return current.script.next(transition).value ?? FINISHED;
    },
  };
}

export function act(action: Action, note?: string): Move {
  return { type: "act", action, note };
}

export function currentStep({ task, stepIndex: index }: EnvironmentState): [Task, TaskStep] {
  const taskStep = task?.steps[index];
  if (task && taskStep) return [task, taskStep];
  throw new EnvwrightError(
    "no-oracle",
    "This environment has no oracle.",
    "Use a policy that needs none.",
  );
}

/** The oracle's commands for the current leg, less those that a Stage has run. */
export async function commandsLeft(state: EnvironmentState): Promise<ScriptCommand[]> {
  return unstaged(await oracleCommands(...currentStep(state)), state);
}

function unstaged(commands: ScriptCommand[], state: EnvironmentState): ScriptCommand[] {
  const staged = state.staged.flatMap(splitScript).map((command) => command.text);
  return commands.filter(({ text }) => {
    const place = staged.indexOf(text);
    if (place >= 0) staged.splice(place, 1);
    return place < 0;
  });
}

/** How many of the oracle's commands do work. */
export async function workIn(task: Task): Promise<number> {
  if (!hasOracle(task)) return 0;
  const commands = await Promise.all(task.steps.map((taskStep) => oracleCommands(task, taskStep)));
  return commands.flat().filter(({ role }) => role === "work").length;
}

function* typeAll(commands: string[], submits: boolean): StepScript {
  for (const command of commands) yield act({ command });
  if (submits) yield act(SUBMIT);
}

export const ORACLE: Policy = {
  identity: { name: "oracle", kind: "oracle", hash: "" },
  needsSolution: true,
  start: ({ isHarnessed }) =>
    stepByStep(async (state) => {
      requireSolutionFolder(currentStep(state)[1]);
      if (!isHarnessed) return typeAll([SOLVE_SCRIPT], state.hasNextInstruction);
      // One call of the whole script would slip past a Contract's hooks.
      return typeAll(
        (await commandsLeft(state)).map(({ text }) => text),
        true,
      );
    }),
};

export const NOP: Policy = {
  identity: { name: "nop", kind: "nop", hash: "" },
  needsSolution: false,
  start: ({ isHarnessed }) =>
    stepByStep((state) => Promise.resolve(typeAll([], isHarnessed || state.hasNextInstruction))),
};

/** Types the commands of each step of a task, less those that a Stage has run, and submits. */
export function typist(steps: ScriptCommand[][], needsSolution = false): Policy {
  return {
    identity: { name: "replay", kind: "replay", hash: "" },
    needsSolution,
    start: () =>
      stepByStep((state) => {
        const left = unstaged(steps[state.stepIndex] ?? [], state).map(({ text }) => text);
        return Promise.resolve(typeAll(left, true));
      }),
  };
}

export function replayPolicy(
  identity: PolicyIdentity,
  actions: Action[],
  needsSolution = false,
): Policy {
  return {
    identity,
    needsSolution,
    start() {
      let played = 0;
      return {
        next() {
          const action = actions[played++];
          return Promise.resolve(action ? act(action) : FINISHED);
        },
      };
    },
  };
}
