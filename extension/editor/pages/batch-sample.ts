// The samples that are being verified. One goes on when its page is closed.
import * as vscode from "vscode";
import { type Batch, verifySample } from "../../core/use-cases/batch";
import type { Project } from "../projects/project";
import { saveFilesIn } from "../ui/documents";
import { logLine } from "../ui/log";
import { withProgress } from "../ui/progress";

/** By the batch's folder. */
const running = new Map<string, vscode.CancellationTokenSource>();
const changes = new vscode.EventEmitter<void>();

export const onDidChangeSampling = changes.event;

export function isSampling(folder: string): boolean {
  return running.has(folder);
}

export function stopSample(folder: string): void {
  running.get(folder)?.cancel();
}

export async function runSample(
  project: Project,
  folder: string,
  batch: Batch,
  size: number | "all",
): Promise<void> {
  if (running.has(folder)) return;
  const { catalog } = project;
  const stop = new vscode.CancellationTokenSource();
  const started = new Set<string>();
  running.set(folder, stop);
  changes.fire();
  try {
    const runtime = await project.runtime();
    await saveFilesIn([folder]);
    const request: Parameters<typeof verifySample>[2] = {
      size,
      onStart(task) {
        started.add(task);
        catalog.setVerifying(task, true);
      },
      onCheck({ name, status, message }, task) {
        logLine(`${runtime.workspace.relative(task)}: ${name} ${status}. ${message}`);
      },
      onTask(_, task) {
        started.delete(task);
        catalog.setVerifying(task, false);
      },
    };
    await withProgress(
      "Verifying the sample",
      (operation) => verifySample(runtime, batch, request, operation),
      stop.token,
    );
  } finally {
    for (const task of started) catalog.setVerifying(task, false);
    running.delete(folder);
    stop.dispose();
    changes.fire();
  }
}
