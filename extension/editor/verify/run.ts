import type { PlannedAudit } from "../../core/use-cases/audit";
import type { Verification } from "../../core/verify/results/verdict";
import { verifyTasks } from "../../core/use-cases/verify";
import type { Operation } from "../../core/use-cases/common";
import type { Project } from "../projects/project";
import { saveFilesIn } from "../ui/documents";
import { logLine } from "../ui/log";
import type { TestReport } from "./test-report";

export interface VerifyRequest {
  project: Project;
  folders: string[];
  /** Default: all. */
  checks?: readonly string[];
  useCache?: boolean;
  audit?: PlannedAudit["audit"];
}

/** Verifies tasks, and shows each result as it arrives: in the views, the log and the Test Explorer. */
export async function verifyAndShow(
  { project, folders, checks, useCache, audit }: VerifyRequest,
  report: TestReport,
  operation: Operation,
): Promise<Verification[]> {
  const { catalog } = project;
  const runtime = await project.runtime();
  await saveFilesIn(folders);
  const started = new Set<string>();
  const stop = (): void => {
    for (const folder of started) catalog.setVerifying(folder, false);
    started.clear();
  };
  // An engine that hangs is slow to let go, and a cancel should show at once.
  const onCancel = (): void => {
    stop();
    report.withdraw();
  };
  report.enqueue(folders);
  operation.signal.addEventListener("abort", onCancel);
  try {
    return await verifyTasks(
      runtime,
      folders,
      {
        checks,
        useCache,
        audit,
        withEarlier: true,
        onStart(folder) {
          if (operation.signal.aborted) return;
          started.add(folder);
          catalog.setVerifying(folder, true);
          report.start(folder, checks);
        },
        onCheck(check, folder) {
          logLine(
            `${runtime.workspace.relative(folder)}: ${check.name} ${check.status}. ${check.message}`,
          );
          report.check(folder, check);
        },
        onTask(verification, folder) {
          catalog.setVerifying(folder, false);
          report.finish(folder, verification);
        },
      },
      {
        signal: operation.signal,
        report(event) {
          operation.report(event);
          if (event.type === "log") report.output(event.text);
        },
      },
    );
  } finally {
    operation.signal.removeEventListener("abort", onCancel);
    stop();
  }
}
