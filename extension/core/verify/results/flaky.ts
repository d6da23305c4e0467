// Verifying a flaky task until it passes must not make it gold.
import type { CheckFinding, CheckReport } from "../check";

export const STEADY_FIX =
  "Seed or remove what varies: random numbers, the clock, unordered output, races.";

const SHOWS_A_LOSS = ["oracle-below-1", "runs-disagree", "disagreed-before"];

/** For a check that passes now: a warning if its last report, on the same content, says otherwise. */
export function disagreedBefore(earlier: CheckReport | undefined): CheckFinding[] {
  const before = earlier?.findings.find(({ rule }) => SHOWS_A_LOSS.includes(rule));
  if (!before) return [];
  const message = "These runs agree, but earlier runs of the same content did not.";
  const fix = `${STEADY_FIX} If the machine was to blame, waive this.`;
  return [{ ...before, rule: "disagreed-before", severity: "warn", message, fix }];
}
