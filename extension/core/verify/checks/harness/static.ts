import { inspectHarness } from "../../../harness/lint";
import { type CheckReport, report } from "../../check";
import type { HarnessedTask } from "../../experiment/harnessed-task";

export async function check({ harness }: HarnessedTask): Promise<CheckReport> {
  const findings = await inspectHarness(harness, { runHooks: true });
  const isClean = findings.every(({ severity }) => severity === "info");
  return report(isClean ? "The harness loads." : "", { findings });
}
