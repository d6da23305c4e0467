import { EnvwrightError } from "../errors/errors";
import type { RemedyAction } from "../errors/remedies";

/** For a task that Harbor runs, though Envwright cannot. */
export const USE_HARBOR: RemedyAction = {
  kind: "set-option",
  option: "policy",
  value: "harbor:AGENT/MODEL",
};

/** For a requirement of the task that cannot be met. Ignoring it would give misleading results. */
export function unsupported(
  what: string,
  remedy: string,
  file = "task.toml",
  action?: RemedyAction,
): EnvwrightError {
  return new EnvwrightError("unsupported", `The task needs ${what}.`, remedy, { file, action });
}
