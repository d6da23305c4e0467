// Verifying tasks and harnesses. Paths are absolute, or as the user typed them.
import type { Runtime } from "../environment/runtime";
import { writeAtomic } from "../files/files";
import type { Harness } from "../harness/load";
import { tasksAt } from "../task/discover";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { junitReport } from "../verify/reports/junit";
import { markdownReport } from "../verify/reports/markdown";
import type { Verification } from "../verify/results/verdict";
import {
  type HarnessVerification,
  verifyHarness,
  type VerifyOptions,
  verifyTasks,
} from "../verify/verify";

export { openScenario } from "../verify/experiment/enter";
export { verifyTasks };

export interface VerifyRequest {
  /** Default: the current folder. */
  paths: string[];
  checks?: string[];
  useCache?: boolean;
  audit?: VerifyOptions["audit"];
  /** Files to write reports to. With `strict`, a warning is a failure in the JUnit one. */
  junit?: string;
  markdown?: string;
  strict?: boolean;
}

export async function verifyPaths(
  runtime: Runtime,
  { paths, junit, markdown, strict = false, ...options }: VerifyRequest,
  operation: Operation,
): Promise<Verification[]> {
  const { workspace } = runtime;
  const folders = await tasksAt(workspace, paths);
  const tasks = await verifyTasks(runtime, folders, options, operation);
  if (junit) await writeAtomic(workspace.locate(junit), junitReport(tasks, strict));
  if (markdown) await writeAtomic(workspace.locate(markdown), markdownReport(tasks));
  return tasks;
}

export async function verifyInHarness(
  runtime: Runtime,
  subject: { task: Task; harness: Harness },
  operation: Operation,
): Promise<HarnessVerification> {
  const { inContainers } = await import("../rollout/host");
  return verifyHarness({ ...subject, host: inContainers(runtime), operation });
}
