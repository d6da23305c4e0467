// Verifying tasks and harnesses. Paths are absolute, or as the user typed them.
import type { Runtime } from "../environment/runtime";
import { writeAtomic } from "../files/files";
import type { Harness } from "../harness/load";
import { selectTasks } from "../task/changed";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { plural } from "../util/text";
import { annotationsReport } from "../verify/reports/annotations";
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
  /** A git revision. Only the tasks that differ from it are taken. */
  changed?: string;
  checks?: string[];
  useCache?: boolean;
  audit?: VerifyOptions["audit"];
  /** Files to write reports to. With `strict`, a warning is a failure in them. */
  junit?: string;
  markdown?: string;
  annotations?: string;
  strict?: boolean;
}

export async function verifyPaths(
  runtime: Runtime,
  { paths, changed, junit, markdown, annotations, strict = false, ...options }: VerifyRequest,
  operation: Operation,
): Promise<Verification[]> {
  const { workspace } = runtime;
  const { folders, passedOver } = await selectTasks(workspace, { paths, changed });
  if (passedOver[0] !== undefined) {
    const message = `Left out ${plural(passedOver.length, "path")} of a deleted task or of no task, such as ${passedOver[0]}.`;
    operation.report({ type: "note", message });
  }
  const tasks = await verifyTasks(runtime, folders, options, operation);
  if (junit) await writeAtomic(workspace.locate(junit), junitReport(tasks, strict));
  if (markdown) await writeAtomic(workspace.locate(markdown), markdownReport(tasks));
  if (annotations) {
    const report = annotationsReport(workspace.root, tasks, strict);
    await writeAtomic(workspace.locate(annotations), report);
  }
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
