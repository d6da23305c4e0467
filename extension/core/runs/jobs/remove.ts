import { rename, rm } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import type { Workspace } from "../../workspace/workspace";
import { type Job, requireIdle } from "./jobs";

const DAY_MS = 86_400_000;

/** Those that began more than `days` ago, and do not run now. */
export function olderThan(jobs: Job[], days: number): Job[] {
  const limit = Date.now() - days * DAY_MS;
  return jobs.filter((job) => job.status !== "running" && Date.parse(job.startedAt) < limit);
}

/** Deletes all of these jobs, or none if one runs or is not the workspace's own. */
export async function removeJobs(workspace: Workspace, jobs: Job[]): Promise<void> {
  const home = workspace.stateFolder("jobs");
  for (const job of jobs) {
    if (path.dirname(job.folder) !== home) {
      throw new EnvwrightError(
        "foreign-job",
        `${job.folder} is not one of this workspace's jobs.`,
        "Nothing was removed. Name a job of this workspace.",
        { action: { kind: "list-jobs" } },
      );
    }
    requireIdle(job);
  }
  for (const folder of new Set(jobs.map((job) => job.folder))) {
    // Hidden first, so that a job never counts with half of its trials.
    const hidden = path.join(home, `.removed-${path.basename(folder)}`);
    await rename(folder, hidden);
    await rm(hidden, { recursive: true });
  }
}
