import { type Finding, findingSchema } from "../../task/finding";
import { lintLoaded } from "../../task/lint/lint";
import { RULES } from "../../task/lint/rules";
import type { Task } from "../../task/task";
import { type CheckReport, couldNotJudge, report } from "../check";

export async function check({ task }: { task: Task }): Promise<CheckReport> {
  return reportOnFiles(await lintLoaded(task));
}

export function reportOnFiles(all: Finding[]): CheckReport {
  // Parsing drops the quick fixes, which hold whole files.
  const findings = all
    .filter(({ rule }) => rule in RULES)
    .map((one) => findingSchema.parse(one))
    // The fairness check shows the same defect by a run.
    .map((one) => (one.rule === "hidden-requirement" ? { ...one, defect: one.message } : one));
  // A fault of the disk or of the linter does not show that the reward is wrong.
  const linterFault = all.find(({ rule }) => !(rule in RULES));
  if (linterFault) {
    const { rule: code, message, fix: remedy, file } = linterFault;
    return couldNotJudge({ code, message, remedy, file }, { findings });
  }
  const isClean = findings.every(({ severity }) => severity === "info");
  return report(isClean ? "The files show no defect." : "", { findings });
}
