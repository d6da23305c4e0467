import { setTimeout as sleep } from "node:timers/promises";
import type { Container, ExecOptions } from "../sandbox/sandbox";
import type { Healthcheck } from "../task/config";
import { EnvwrightError } from "../workspace/errors";
import { timerMs } from "../workspace/operation";
import { lastLines, shorten } from "../workspace/text";

const FIRST_PAUSE_MS = 50;

/**
 * Waits until the check succeeds. It gives the task as long as Harbor would, but asks more often,
 * so that a service which is up in a moment does not cost a whole interval.
 */
export async function awaitHealth(
  container: Container,
  check: Healthcheck | undefined,
  options: ExecOptions & { signal: AbortSignal },
): Promise<void> {
  if (!check) return;
  let nextCountedTry = Date.now() + timerMs(check.start_period_sec);
  let failures = 0;
  for (let pause = FIRST_PAUSE_MS; ; pause *= 2) {
    const counts = Date.now() >= nextCountedTry;
    const { exitCode, output } = await container.run(["bash", "-c", check.command], {
      ...options,
      timeoutSec: check.timeout_sec,
    });
    if (exitCode === 0) return;
    if (counts) nextCountedTry = Date.now() + timerMs(check.interval_sec);
    if (counts && ++failures >= check.retries) {
      const ending = exitCode === null ? "timed out" : `ended with status ${exitCode}`;
      throw new EnvwrightError(
        "unhealthy",
        `The environment never became healthy: "${shorten(check.command, 100)}" ${ending}.`,
        "Check that the service starts, or raise retries or start_period_sec.",
        { file: "task.toml", detail: lastLines(output.toString(), 20) || undefined },
      );
    }
    const wait = Math.min(pause, timerMs(check.start_interval_sec), nextCountedTry - Date.now());
    await sleep(Math.max(0, wait), undefined, { signal: options.signal });
  }
}
