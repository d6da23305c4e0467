import { EnvwrightError } from "../errors/errors";

/** What cannot be honoured is refused by name, never ignored. */
export function unsupported(what: string, remedy: string, file = "task.toml"): EnvwrightError {
  return new EnvwrightError("unsupported", `The task needs ${what}.`, remedy, { file });
}
