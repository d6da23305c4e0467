// Plays the script of a finding in a fresh container, which stays open for a person to look into.
import type { Transition } from "../../environment/environment";
import type { StepGrade } from "../../environment/grade";
import type { Runtime } from "../../environment/runtime";
import { SOLUTION_FOLDER } from "../../environment/setup";
import { DEFAULT_ORACLE_TIMEOUT_SEC, type TerminalEnvironment } from "../../environment/terminal";
import { taskUpload } from "../../environment/uploads";
import { requireSolutionFolder, SOLVE_SCRIPT } from "../../task/oracle";
import { hasOracle, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import type { CheckFinding } from "../check";
import { running } from "../probes/play";
import { enterScenario } from "./enter";

export interface PlayedFinding {
  /** The caller closes it. */
  environment: TerminalEnvironment;
  ran: Transition;
  grade: StepGrade;
}

export async function playFinding(
  runtime: Runtime,
  task: Task,
  { script = "", scene }: Pick<CheckFinding, "script" | "scene">,
  operation: Operation,
): Promise<PlayedFinding> {
  const { stepIndex = 0, removed, rollout } = scene ?? {};
  const withSolution = hasOracle(task) && script.includes(SOLVE_SCRIPT);
  const { environment } = await enterScenario(
    runtime,
    task,
    { stepIndex, removed, rollout, solved: false },
    { withSolution, stepTimeoutSec: DEFAULT_ORACLE_TIMEOUT_SEC },
    operation,
  );
  try {
    const taskStep = task.steps[stepIndex];
    // The way to a later step takes the oracle away again.
    if (withSolution && stepIndex > 0 && taskStep) {
      const user =
        environment.agent.user ?? (await runtime.prepare(task, operation)).blueprint.user;
      const files = await taskUpload(task, requireSolutionFolder(taskStep), SOLUTION_FOLDER, user);
      await environment.sandbox.main.upload(files, [SOLUTION_FOLDER]);
    }
    const ran = await environment.step(running(script));
    return { environment, ran, grade: await environment.runTests() };
  } catch (error) {
    await environment.close();
    throw error;
  }
}
