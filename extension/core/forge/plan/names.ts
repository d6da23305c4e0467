import path from "node:path";
import type { TaskTracker } from "../../task/tracker";

/**
 * The paths of tasks that were renamed or moved, by the paths and names that they had. Rates files,
 * settings and pins name tasks in that way. A name that a task has now is no former name.
 */
export function pathsByFormerName({ tasks }: TaskTracker): Map<string, string> {
  const namesOf = (task: { path: string }): string[] => [task.path, path.posix.basename(task.path)];
  const present = new Set(tasks.flatMap(namesOf));
  return new Map(
    tasks.flatMap((task) =>
      task.earlier
        .flatMap(namesOf)
        .filter((name) => !present.has(name))
        .map((name) => [name, task.path] as const),
    ),
  );
}
