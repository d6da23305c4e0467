import path from "node:path";
import { TASK_FILE } from "../../core/use-cases/common";
import type { Finding } from "../../core/task/finding";

/** The file in which to show a finding. One about the whole task, or a missing file, has task.toml. */
export function fileOfFinding(
  folder: string,
  { file, rule }: Pick<Finding, "file" | "rule">,
): string {
  return path.resolve(folder, file && rule !== "missing-file" ? file : TASK_FILE);
}
