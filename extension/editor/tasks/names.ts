import path from "node:path";
import { taskNameProblem } from "../../core/use-cases/browse-tasks";
import { exists } from "../../core/use-cases/common";

export const NAME_TAKEN = "That name is taken.";

/** Checks the name of a new folder in `home` as it is typed. */
export function freeNameIn(home: string): (text: string) => Promise<string | undefined> {
  return async (text) =>
    taskNameProblem(text.trim()) ??
    ((await exists(path.join(home, text.trim()))) ? NAME_TAKEN : undefined);
}
