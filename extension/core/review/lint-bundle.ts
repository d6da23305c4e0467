// What the files alone say of a bundle that nobody has verified.
import { lintTask } from "../task/lint/lint";
import { reportOnFiles } from "../verify/checks/static";
import { type CheckResult, judgeCheck } from "../verify/results/verdict";
import type { Leniency } from "../verify/results/waivers";

/** Judged as the `static` check, so that its findings have the same ids and waivers. */
export async function lintBundle(folder: string, leniency: Leniency): Promise<CheckResult> {
  return judgeCheck("static", reportOnFiles(await lintTask(folder)), leniency);
}
