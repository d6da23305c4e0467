import { setTimeout as sleep } from "node:timers/promises";
import { EnvwrightError } from "../errors/errors";
import { timerMs } from "../util/operation";
import { lastLines, shorten } from "../util/text";
import type { Container, ExecOptions } from "./sandbox";

const FIRST_PAUSE_MS = 50;

/** A health check, from task.toml or from an image. */
export interface Probe {
  command: string[];
  /** The name, remedy and file for the failure message. */
  described: { name: string; remedy: string; file?: string };
  timeoutSec: number;
  /** Failures do not count until this time has passed. After it, one counts in each interval. */
  graceSec: number;
  intervalSec: number;
  retries: number;
  longestPauseSec: number;
}

/**
 * Waits until the probe succeeds. It gives the task as long as Harbor would, but asks more often,
 * so that a service which is up in a moment does not cost a whole interval.
 */
export async function awaitProbe(
  container: Container,
  probe: Probe | undefined,
  options: ExecOptions & { signal: AbortSignal },
): Promise<void> {
  if (!probe) return;
  let nextCountedTry = Date.now() + timerMs(probe.graceSec);
  let failures = 0;
  for (let pause = FIRST_PAUSE_MS; ; pause *= 2) {
    const counts = Date.now() >= nextCountedTry;
    const { exitCode, output } = await container.run(probe.command, {
      ...options,
      timeoutSec: probe.timeoutSec,
    });
    if (exitCode === 0) return;
    if (counts) nextCountedTry = Date.now() + timerMs(probe.intervalSec);
    if (counts && ++failures >= probe.retries) {
      const { name, remedy, file } = probe.described;
      const ending = exitCode === null ? "timed out" : `ended with status ${exitCode}`;
      throw new EnvwrightError(
        "unhealthy",
        `The environment never became healthy: "${shorten(name, 100)}" ${ending}.`,
        remedy,
        { file, detail: lastLines(output.toString(), 20) || undefined },
      );
    }
    const wait = Math.min(pause, timerMs(probe.longestPauseSec), nextCountedTry - Date.now());
    await sleep(Math.max(0, wait), undefined, { signal: options.signal });
  }
}
