import type { TaskStep } from "../task/steps";
import { type Task, testScriptOf } from "../task/task";
import type { Failure } from "../errors/errors";
import { lastLines } from "../util/text";

const LOG_LINES = 20;

/** Adds to a missing reward what its author needs: the status, the log, and the likely line. */
export async function explainMissingReward(
  task: Task,
  taskStep: TaskStep,
  reading: Failure | undefined,
  { exitCode, output }: { exitCode: number | null; output: string },
): Promise<Failure> {
  const file = testScriptOf(task, taskStep);
  const detail = lastLines(output, LOG_LINES) || undefined;
  if (exitCode === null || !reading) {
    return {
      code: "verifier-timeout",
      message: `The tests did not finish in ${taskStep.verifier.timeoutSec} s.`,
      remedy: "Raise verifier.timeout_sec in task.toml, or give the slow test a limit of its own.",
      file,
      detail,
    };
  }
  if (reading.code !== "reward-missing") return { ...reading, file, detail };

  const message = `${reading.message} test.sh ended with status ${exitCode}.`;
  const { lintTask } = await import("../task/lint/lint");
  const earlyExit =
    exitCode === 0
      ? undefined
      : (await lintTask(task.folder)).find(
          (found) => found.rule === "set-e-before-reward" && found.file === file,
        );
  if (!earlyExit) return { ...reading, message, file, detail };
  return {
    ...reading,
    message: `${message} The likely cause is "set -e", which ends it before the reward is written.`,
    remedy: earlyExit.fix,
    file,
    line: earlyExit.line,
    detail,
  };
}
