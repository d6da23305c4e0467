import { EnvwrightError } from "../errors/errors";
import type { RemedyAction } from "../errors/remedies";

/** For a requirement of the task that cannot be met. Ignoring it would give misleading results. */
export function unsupported(
  what: string,
  remedy: string,
  file = "task.toml",
  action?: RemedyAction,
): EnvwrightError {
  return new EnvwrightError("unsupported", `The task needs ${what}.`, remedy, { file, action });
}
