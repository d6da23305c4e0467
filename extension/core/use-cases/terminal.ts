// Working by hand in a task's container, and keeping that work as its oracle.
import type { Runtime } from "../environment/runtime";
import { TerminalEnvironment } from "../environment/terminal";
import { KEEP_HISTORY, typedCommands } from "../environment/typed-commands";
import { EnvwrightError } from "../errors/errors";
import type { Attachment } from "../sandbox/sandbox";
import { SOLVE_SCRIPT } from "../task/oracle";
import { draftOracle, type OracleDraft } from "../task/oracle-draft";
import { loadTask, type Task } from "../task/task";
import type { Operation } from "../util/operation";
import type { CheckFinding } from "../verify/check";
import type { PlayedFinding } from "../verify/experiment/play-finding";
import type { Scenario } from "../verify/experiment/scenario";

export { isPass } from "../runs/rates/statistics";
export { writeTaskFiles } from "../task/write";

/** An episode that has started, for a person to work in. */
export interface ShellSession {
  task: Task;
  environment: TerminalEnvironment;
  /** Set where nothing but the oracle has run, so that what is typed can become the oracle. */
  startedAt?: "start" | "oracle";
  /** The state in which it began, where a probe can return to that. */
  scene?: Scenario;
  close(): Promise<void>;
}

export async function startShell(
  runtime: Runtime,
  task: Task,
  startedAt: "start" | "oracle",
  operation: Operation,
): Promise<ShellSession & { oracleExitCode?: number | null }> {
  const withSolution = startedAt === "oracle";
  const environment = new TerminalEnvironment(runtime, task, { withSolution }, operation);
  const close = (): Promise<void> => environment.close();
  try {
    await environment.reset();
    const oracle = withSolution ? await environment.step({ command: SOLVE_SCRIPT }) : undefined;
    const scene = { stepIndex: 0, solved: withSolution };
    return { task, environment, startedAt, scene, oracleExitCode: oracle?.exitCode, close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** Runs the finding's script and then the tests, and leaves the container as they left it. */
export async function startShellAfterScript(
  runtime: Runtime,
  task: Task,
  finding: CheckFinding,
  operation: Operation,
): Promise<ShellSession & PlayedFinding> {
  const { playFinding } = await import("../verify/experiment/play-finding");
  const played = await playFinding(runtime, task, finding, operation);
  return { ...played, task, close: () => played.environment.close() };
}

export function attachTerminal({ environment }: ShellSession): Promise<Attachment> {
  return environment.openTerminal(KEEP_HISTORY);
}

/** What was typed so far, as a new solve.sh. Nothing is written. */
export async function draftTypedOracle(session: ShellSession): Promise<OracleDraft> {
  const { environment, startedAt } = session;
  // The oracle may have been edited since the shell was opened.
  const task = await loadTask(session.task.folder);
  const taskStep = task.steps[environment.state().stepIndex];
  if (!taskStep) {
    const message = "The task no longer has the step that this shell is in.";
    throw new EnvwrightError("task-changed", message, "Open a new shell.");
  }
  const continuesIn = startedAt === "oracle" ? environment.agent.cwd : undefined;
  return draftOracle(task, taskStep, await typedCommands(environment), { continuesIn });
}
