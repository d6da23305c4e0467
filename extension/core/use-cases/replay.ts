// Replaying a trajectory against its task as it is now.
import type { Runtime } from "../environment/runtime";
import { TerminalEnvironment } from "../environment/terminal";
import { EnvwrightError } from "../errors/errors";
import { loadHarness } from "../harness/load";
import { inContainers } from "../rollout/host";
import { regrade, type ReplayRequest, replayTo } from "../rollout/replay";
import { loadTask } from "../task/task";
import type { Operation } from "../util/operation";
import type { ShellSession } from "./terminal";

/** Paths, absolute or as typed. The task and the harness are by default those of the trajectory. */
export type ReplayInput = { [Key in keyof ReplayRequest]: string };

async function requestOf(
  { workspace }: Runtime,
  { trajectory, task, harness }: ReplayInput,
): Promise<ReplayRequest> {
  return {
    trajectory: workspace.locate(trajectory),
    task: task ? await loadTask(workspace.locate(task)) : undefined,
    harness: harness ? await loadHarness(workspace.locate(harness)) : undefined,
  };
}

/** A replay that ends in an error is stored, and throws that error. */
export async function regradeTrajectory(
  runtime: Runtime,
  input: ReplayInput,
  operation: Operation,
): ReturnType<typeof regrade> {
  const result = await regrade(inContainers(runtime), await requestOf(runtime, input), operation);
  if (result.trial.failure) throw EnvwrightError.from(result.trial.failure);
  return result;
}

/** `step` counts from 1, and is replayed too. */
export async function startShellAtStep(
  runtime: Runtime,
  input: ReplayInput,
  step: number,
  operation: Operation,
): Promise<ShellSession> {
  const request = { ...(await requestOf(runtime, input)), step };
  const { environment, plain, task } = await replayTo(inContainers(runtime), request, operation);
  if (plain instanceof TerminalEnvironment)
    return { task, environment: plain, close: () => environment.close() };
  await environment.close();
  throw new EnvwrightError(
    "no-shell",
    `${task.name} runs on a remote server, which has no shell.`,
    "Read its trajectory instead.",
  );
}
