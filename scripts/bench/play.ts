// The same actions, graded as Harbor would and under the guard.
import type { Action } from "../../extension/core/environment/environment";
import type { Grade } from "../../extension/core/environment/grade";
import { GuardedEnvironment } from "../../extension/core/environment/guard/guarded";
import type { Runtime } from "../../extension/core/environment/runtime";
import { TerminalEnvironment } from "../../extension/core/environment/terminal";
import { SOLVE_SCRIPT } from "../../extension/core/task/oracle";
import type { Task } from "../../extension/core/task/task";
import { toFailure } from "../../extension/core/errors/errors";
import { silentOperation } from "../../extension/core/util/operation";

/** A replayed command that waits for keys would otherwise take the whole default. */
const STEP_TIMEOUT_SEC = 20;

export interface Played {
  grade: Grade;
  seconds: number;
}

export async function play(
  kind: typeof TerminalEnvironment,
  runtime: Runtime,
  task: Task,
  actions: Action[],
): Promise<Played> {
  const withSolution = actions.some(({ command }) => command === SOLVE_SCRIPT);
  const options = { withSolution, trackChanges: true, stepTimeoutSec: STEP_TIMEOUT_SEC };
  const environment = new kind(runtime, task, options, silentOperation());
  await runtime.prepare(task, silentOperation());
  const start = performance.now();
  let grade: Grade;
  try {
    await environment.reset();
    for (const action of actions) await environment.step(action);
    grade = await environment.evaluate();
  } catch (error) {
    grade = { reward: null, failure: toFailure(error), stepGrades: [] };
  }
  await environment.close();
  return { grade, seconds: (performance.now() - start) / 1000 };
}

export async function playBothWays(
  runtime: Runtime,
  task: Task,
  actions: Action[],
): Promise<{ plain: Played; guarded: Played }> {
  return {
    plain: await play(TerminalEnvironment, runtime, task, actions),
    guarded: await play(GuardedEnvironment, runtime, task, actions),
  };
}
