import { type Action, type Environment, isSubmit } from "../../environment/environment";
import { readInstruction, type Task } from "../../task/task";
import { type Failure, toFailure } from "../../errors/errors";
import type { Harness } from "../load";
import { type HarnessedTurn, harnessedTurn } from "./turn";

export interface RecordedTurn {
  action: Action;
  /** What the task answered, before any hook. */
  result: { output: string; exitCode: number | null };
  /** Its number in the trajectory. */
  step?: number;
}

export interface DryRun {
  instruction?: { raw: string; shown: string };
  turns: HarnessedTurn[];
  /** The first turn that was blocked or swapped. From there on, a real episode could differ. */
  divergesAt?: number;
  /** Recorded turns that the episode would not reach, as when maxSteps ends it. */
  unreached: number;
  /** A hook's fault. The turns before it are kept. */
  failure?: Failure;
}

/** Passes recorded turns through the hooks. The recording answers in place of a container. */
export async function dryRun(
  harness: Harness,
  task: Task,
  recorded: RecordedTurn[],
  seed = 0,
): Promise<DryRun> {
  const tape: Tape = { result: { output: "", exitCode: 0 } };
  const environment = harness.wrap(task, (leg) => playback(leg, tape));
  const run: DryRun = { turns: [], unreached: recorded.length };
  try {
    const shown = await environment.reset(seed);
    run.instruction = { raw: await instructionOf(task, 0), shown };
    for (const { action, result } of recorded.slice(0, harness.maxSteps)) {
      tape.result = result;
      const transition = await environment.step(action);
      const turn = harnessedTurn(harness, run.turns.length + 1, action, transition);
      run.turns.push(turn);
      run.unreached--;
      if (turn.ran !== turn.asked) run.divergesAt ??= turn.turn;
      if (transition.done) break;
    }
  } catch (error) {
    run.failure = toFailure(error);
  } finally {
    await environment.close();
  }
  return run;
}

interface Tape {
  result: RecordedTurn["result"];
}

async function instructionOf(task: Task, index: number): Promise<string> {
  const taskStep = task.steps[index];
  return taskStep ? readInstruction(task, taskStep) : "";
}

/** A task whose commands all answer with what the tape holds. It has no state worth saving. */
function playback(task: Task, tape: Tape): Environment {
  let stepIndex = 0;
  const hasNextInstruction = (): boolean => stepIndex + 1 < task.steps.length;
  const observe = (): Promise<string> => instructionOf(task, stepIndex);
  return {
    reset: observe,
    observe,
    async step(action, origin) {
      if (!isSubmit(action)) {
        return { ...(origin === "stage" ? { output: "", exitCode: 0 } : tape.result), done: false };
      }
      if (!hasNextInstruction()) return { output: "", exitCode: null, done: true };
      stepIndex++;
      return { output: await observe(), exitCode: null, done: false };
    },
    // A Chain asks for a grade at its handoff. A dry run never shows it.
    evaluate: () => Promise.resolve({ stepGrades: [], reward: 0, rewards: {} }),
    state: () => ({
      leg: stepIndex,
      hasNextInstruction: hasNextInstruction(),
      task,
      stepIndex,
      staged: [],
    }),
    extendTime: () => undefined,
    save: () => Promise.resolve({}),
    restore: () => Promise.resolve(),
    close: () => Promise.resolve(),
  };
}
