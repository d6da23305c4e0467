import type { Sandbox } from "../sandbox/sandbox";
import { networkModeOf } from "../task/config";
import { hasFile } from "../task/task";
import { EnvwrightError } from "../errors/errors";
import type { Operation } from "../util/operation";
import { lastLines } from "../util/text";
import { LOG_FOLDERS, TESTS_FOLDER } from "./grader";
import { awaitHealth } from "./health";
import type { PreparedStep, PreparedTask } from "./prepare";
import { VERIFIER_LOGS } from "./rewards";
import { runScript } from "./scripts";
import { prebuiltFixtures, taskUpload } from "./uploads";

export const SOLUTION_FOLDER = "/solution";

/** Brings a new sandbox to the state in which its first step can begin. */
export async function setUpSandbox(
  sandbox: Sandbox,
  prepared: PreparedTask,
  operation: Operation,
  { hasFixtures = false } = {},
): Promise<void> {
  const { task, blueprint } = prepared;
  const { environment } = task.config;
  await sandbox.setOnline(networkModeOf(environment) === "public");
  prepared.imageTests ??= await sandbox.main.download(TESTS_FOLDER);
  const user = prepared.steps[0]?.agent.user ?? blueprint.user;
  const fixtures = hasFixtures ? [] : await prebuiltFixtures(task, blueprint.workdir, user);
  await sandbox.main.upload([...LOG_FOLDERS, ...fixtures]);
  await awaitHealth(sandbox.main, environment.healthcheck, {
    cwd: blueprint.workdir,
    signal: operation.signal,
  });
}

export async function setUpStep(
  sandbox: Sandbox,
  prepared: PreparedTask,
  taskStep: PreparedStep,
  operation: Operation,
): Promise<void> {
  const { task, blueprint } = prepared;
  const { main } = sandbox;
  const options = { user: taskStep.agent.user, cwd: blueprint.workdir };
  const earlier = prepared.steps[prepared.steps.indexOf(taskStep) - 1];
  if (earlier) {
    await hideTests(sandbox, prepared, earlier);
    await main.upload([], ["/logs/agent"]);
  }
  await sandbox.setOnline(taskStep.agentNetwork === "public");
  if (taskStep.workdirFolder) {
    const user = options.user ?? blueprint.user;
    await main.upload(await taskUpload(task, taskStep.workdirFolder, blueprint.workdir, user));
  }

  const file = `${taskStep.workdirFolder ?? ""}/setup.sh`;
  if (hasFile(task, file)) {
    const timeoutSec = task.config.environment.build_timeout_sec;
    const script = {
      ...options,
      command: "bash setup.sh",
      logFile: "/logs/agent/setup.txt",
      timeoutSec,
    };
    const { exitCode, output } = await runScript(main, script, operation);
    if (exitCode !== 0) {
      const ending = exitCode === null ? "timed out" : `ended with status ${exitCode}`;
      throw new EnvwrightError("setup-failed", `setup.sh ${ending}.`, "Correct that script.", {
        file,
        detail: lastLines(output, 20) || undefined,
      });
    }
  }
  await awaitHealth(main, taskStep.healthcheck, { ...options, signal: operation.signal });
}

/** Removes the files that grading `taskStep` put in the agent's container. */
export async function hideTests(
  sandbox: Sandbox,
  prepared: PreparedTask,
  taskStep: PreparedStep,
): Promise<void> {
  if (taskStep.separateVerifier) return;
  await sandbox.main.upload(prepared.imageTests ?? [], [TESTS_FOLDER, VERIFIER_LOGS]);
  await sandbox.setOnline(taskStep.agentNetwork === "public");
}
