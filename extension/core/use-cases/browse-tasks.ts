// Looking at a task and its files. The editor loads this as it starts, so it stays light.
import path from "node:path";
import { EnvwrightError, toFailure } from "../errors/errors";
import { TASK_FILE } from "../task/config";
import { loadTask, type Task } from "../task/task";

export { listTree, subtree } from "../files/tree";
export { policyLabel } from "../policy/policy";
export { currentDecision, isBarred } from "../review/decisions";
export { networkModeOf } from "../task/config";
export { factsOf, hasOracle, lineageOf, tagsOf } from "../task/task";
export { taskNameProblem } from "../task/write";

/** Takes the absolute path of a task or of its task.toml. A failure names its file in full. */
export async function openTask(given: string): Promise<Task> {
  const folder = path.basename(given) === TASK_FILE ? path.dirname(given) : given;
  return loadTask(folder).catch((error: unknown) => {
    const { file, ...failure } = toFailure(error);
    throw EnvwrightError.from({ ...failure, file: file && path.resolve(folder, file) });
  });
}
