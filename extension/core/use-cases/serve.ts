// Offering tasks over OpenEnv, and playing tasks that another server offers.
import type { Runtime } from "../environment/runtime";
import { taskPaths } from "../harness/load";
import { inContainers } from "../rollout/host";
import { noTaskNamed } from "../task/discover";
import { type RunningServer, type ServeRequest, startServer } from "../training/serve/server";
import type { Operation } from "../util/operation";
import { openHarness } from "./harness";
import { loadReadableTasks } from "./load-tasks";

export { connectTask } from "../training/connect";
export { TOKEN_VARIABLE } from "../training/serve/guard";
export { SERVE_DEFAULTS } from "../training/serve/server";

export interface ServeInput extends Omit<ServeRequest, "tasks" | "harness"> {
  /** By default the harness's task. */
  paths: string[];
  harness?: string;
}

export async function serve(
  runtime: Runtime,
  { paths, ...input }: ServeInput,
  operation: Operation,
): Promise<RunningServer> {
  const { workspace } = runtime;
  const harness = input.harness ? await openHarness(workspace, input.harness) : undefined;
  const given = taskPaths(paths, harness);
  if (!given.length) throw noTaskNamed();
  const tasks = await loadReadableTasks(given, { workspace, operation });
  return startServer(inContainers(runtime), { ...input, tasks, harness }, operation);
}
