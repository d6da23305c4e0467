import { EnvwrightError } from "../../errors/errors";

export const NOT_CARRIED = "not-carried";

/** `reason` names the part of a harness that Harbor cannot be given. */
export function notCarried(reason: string, remedy?: string): EnvwrightError {
  if (remedy) return new EnvwrightError(NOT_CARRIED, reason, remedy);
  return new EnvwrightError(NOT_CARRIED, reason, "Serve it to the trainer instead.", {
    action: { kind: "serve" },
  });
}
