// Whose fault it is that a child could not be judged. The model hears only of its own.
import { kindOf } from "../../errors/causes";
import { EnvwrightError, type Failure } from "../../errors/errors";
import type { Objection } from "../../review/proposals/proposal";
import { networkFaultIn } from "../../sandbox/network-faults";
import { isTaskFault } from "../../verify/experiment/outcome";

/** This machine could not judge the child. No repair is tried, and it can be validated again. */
export const NOT_JUDGED = "not-judged";

function blameFor(failure: Failure): "task" | "either" | "engine" {
  const { code, detail = "" } = failure;
  if (code === "tests-did-not-run") return networkFaultIn(detail) ? "either" : "task";
  if (isTaskFault(failure) || code === "control-failed") return "task";
  // Other children may ask less of this machine.
  return kindOf(failure).isMismatch ? "either" : "engine";
}

/** A fault of the engine would meet every task alike, so it stops the whole run. */
export function throwIfEngineFault(failure: Failure | undefined): void {
  if (failure && blameFor(failure) === "engine") throw EnvwrightError.from(failure);
}

/** `lead` says what was being judged. Throws for a fault of the engine. */
export function objectionToFailure(lead: string, failure: Failure): Objection {
  throwIfEngineFault(failure);
  const { code, message, remedy, detail: evidence } = failure;
  return {
    code: blameFor(failure) === "task" ? code : NOT_JUDGED,
    message: `${lead}: ${message} ${remedy}`,
    evidence,
  };
}
