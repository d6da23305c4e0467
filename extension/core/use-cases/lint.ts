// Finding the faults that files show without being run, and fixing them.
import { tasksAt } from "../task/discover";
import { fixTask } from "../task/lint/fix";
import { type LintFinding, lintTask } from "../task/lint/lint";
import { TaskTracker } from "../task/tracker";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export { lintSettings } from "../assist/settings";
export { lintTask };

export interface LintedTask {
  path: string;
  findings: LintFinding[];
  fixed: LintFinding[];
}

/** Without `paths`, the tasks below the current folder. `fix` applies the fixes that are safe. */
export async function lintTasks(
  workspace: Workspace,
  { paths, fix }: { paths: string[]; fix?: boolean },
  { signal }: Operation,
): Promise<LintedTask[]> {
  const levels = workspace.settings.rules;
  const tasks: LintedTask[] = [];
  const folders = await tasksAt(workspace, paths);
  // With a look before and after, a task that was also moved or copied is still known.
  if (fix) await TaskTracker.read(workspace, folders);
  for (const folder of folders) {
    signal.throwIfAborted();
    const result = fix
      ? await fixTask(folder, levels)
      : { findings: await lintTask(folder, { levels }), fixed: [] };
    tasks.push({ path: workspace.relative(folder), ...result });
  }
  if (fix) await TaskTracker.read(workspace, folders);
  return tasks;
}
