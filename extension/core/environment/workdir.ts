// Harbor does not make the `workdir` of task.toml. Where it is missing, no command can start.
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isBelow } from "../sandbox/files";
import type { Blueprint, Container } from "../sandbox/sandbox";
import { type EnvironmentConfig, TASK_FILE } from "../task/config";
import { EnvwrightError } from "../errors/errors";

/** An entrypoint may create the folder, and gives no signal when it has. */
const PATIENCE_SEC = 5;
const PAUSE_MS = 200;

/** Logs, tests and the oracle are copied to these. */
const RUNNER_FOLDERS = ["/logs", "/tests", "/solution"];

/**
 * A blueprint whose start fails by name where the folder is missing. `copiedIn` has the paths that
 * the task copies into a new container, which makes their folders. Relative ones lie in the workdir.
 */
export function checkingWorkdir(
  blueprint: Blueprint,
  { workdir, healthcheck }: EnvironmentConfig,
  copiedIn: string[],
): Blueprint {
  // The engine itself makes the working folder of an image or a Compose service.
  if (!workdir) return blueprint;
  const folder = path.posix.resolve("/", workdir);
  const isMade = [...RUNNER_FOLDERS, ...copiedIn]
    .map((target) => path.posix.resolve(folder, target))
    .some((target) => isBelow(target, folder) || isBelow(folder, target));
  if (isMade) return blueprint;

  const patienceSec =
    PATIENCE_SEC +
    (healthcheck
      ? healthcheck.start_period_sec + healthcheck.retries * healthcheck.interval_sec
      : 0);
  let isThereAtOnce = false;
  return {
    ...blueprint,
    async start(operation) {
      const sandbox = await blueprint.start(operation);
      try {
        isThereAtOnce ||= await awaitFolder(sandbox.main, folder, patienceSec, operation.signal);
        return sandbox;
      } catch (error) {
        await sandbox.remove().catch(() => undefined);
        throw error;
      }
    },
  };
}

/** Whether the folder existed at once. If it appeared later, every start has to wait for it. */
async function awaitFolder(
  container: Container,
  folder: string,
  patienceSec: number,
  signal: AbortSignal,
): Promise<boolean> {
  const deadline = Date.now() + patienceSec * 1000;
  const look = ["sh", "-c", '[ -d "$1" ]', "sh", folder];
  for (let isFirst = true; ; isFirst = false) {
    // Any status but 1 is another fault, which the first real command will report.
    const { exitCode } = await container.run(look, { user: "0", signal });
    if (exitCode !== 1) return isFirst;
    if (Date.now() > deadline) {
      throw new EnvwrightError(
        "no-workdir",
        `The container has no folder ${folder}, which task.toml names as its workdir.`,
        `Make it in the image, as with "WORKDIR ${folder}", or correct workdir.`,
        { file: TASK_FILE },
      );
    }
    await sleep(PAUSE_MS, undefined, { signal });
  }
}
