import { findingFrom, findingSchema } from "../../task/finding";
import { lintLoaded } from "../../task/lint/lint";
import { RULES } from "../../task/lint/rules";
import type { Task } from "../../task/task";
import { EnvwrightError } from "../../errors/errors";
import { type CheckReport, couldNotJudge, report } from "../check";

export async function checkStatic(task: Task | EnvwrightError): Promise<CheckReport> {
  const all =
    task instanceof EnvwrightError ? [findingFrom(task.failure, "fail")] : await lintLoaded(task);
  // Parsing drops the quick fixes, which hold whole files.
  const findings = all.filter(({ rule }) => rule in RULES).map((one) => findingSchema.parse(one));
  // A fault of the disk or of the linter does not show that the reward is wrong.
  const mishap = all.find(({ rule }) => !(rule in RULES));
  if (mishap) {
    const { rule: code, message, fix: remedy, file } = mishap;
    return couldNotJudge({ code, message, remedy, file }, { findings });
  }
  const isClean = findings.every(({ severity }) => severity === "info");
  return report(isClean ? "The files show no defect." : "", { findings });
}
