import { lintTask } from "../../task/lint/lint";
import { findingSchema } from "../../task/finding";
import { type CheckReport, report } from "../check";

export async function checkStatic(folder: string): Promise<CheckReport> {
  // Parsing drops the quick fixes, which hold whole files.
  const findings = (await lintTask(folder)).map((finding) => findingSchema.parse(finding));
  const isClean = findings.every(({ severity }) => severity === "info");
  return report(isClean ? "The files show no defect." : "", { findings });
}
