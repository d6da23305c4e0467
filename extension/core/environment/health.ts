import { awaitProbe, type Probe } from "../sandbox/health";
import type { Container, ExecOptions } from "../sandbox/sandbox";
import { type Healthcheck, TASK_FILE } from "../task/config";

/** Waits for a health check of task.toml. The image's own check has passed when the sandbox starts. */
export function awaitHealth(
  container: Container,
  check: Healthcheck | undefined,
  options: ExecOptions & { signal: AbortSignal },
): Promise<void> {
  return awaitProbe(container, check && probeOf(check), options);
}

function probeOf(check: Healthcheck): Probe {
  return {
    command: ["bash", "-c", check.command],
    described: {
      name: check.command,
      remedy: "Check that the service starts, or raise retries or start_period_sec.",
      file: TASK_FILE,
    },
    timeoutSec: check.timeout_sec,
    graceSec: check.start_period_sec,
    intervalSec: check.interval_sec,
    retries: check.retries,
    longestPauseSec: check.start_interval_sec,
  };
}
