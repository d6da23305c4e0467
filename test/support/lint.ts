import { expect } from "vitest";
import { type LintFinding, lintTask } from "../../extension/core/task/lint/lint";
import { type Files, taskFiles, tempFolder, writeFiles } from "./workspace";

/** Lints a small sound task with some files replaced. */
export function lintWith(changes: Files): Promise<LintFinding[]> {
  return lintTask(tempFolder(taskFiles(".", changes)));
}

/** The warnings and failures, each as "rule file:line". */
export async function alarms(changes: Files): Promise<string[]> {
  return (await lintWith(changes))
    .filter(({ severity }) => severity !== "info")
    .map(({ rule, file, line }) => `${rule} ${file}${line ? `:${line}` : ""}`);
}

/** Applies the quick fix of a rule's finding, checks that the finding is gone, and gives the new files. */
export async function quickFixed(rule: string, changes: Files): Promise<Record<string, string>> {
  const folder = tempFolder(taskFiles(".", changes));
  const files = (await lintTask(folder)).find((finding) => finding.rule === rule)?.quickFix?.files;
  expect(files, `a quick fix for ${rule}`).toBeDefined();
  writeFiles(folder, files ?? {});
  const left = await lintTask(folder);
  expect(left.filter((finding) => finding.rule === rule || finding.severity !== "info")).toEqual(
    [],
  );
  return files ?? {};
}
