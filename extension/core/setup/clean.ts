import { readdir, rm, stat } from "node:fs/promises";
import path from "node:path";
import type { Runtime } from "../environment/runtime";
import { listJobs } from "../runs/jobs/jobs";
import { olderThan, removeJobs } from "../runs/jobs/remove";
import { TASK_FILE } from "../task/config";
import { isDraftName, unlessMissing } from "../files/files";
import type { Workspace } from "../workspace/workspace";

export interface CleanOptions {
  /** Also the images that Envwright built, if no container uses them. */
  images?: boolean;
  /** Also the jobs that began more than this many days ago. */
  jobsOlderThan?: number;
}

/** A draft is renamed within moments, so one of this age has lost its writer. */
const ABANDONED_AFTER_MS = 10 * 60_000;

/** Removes what dead runs left behind, and names it. Live runs and others' containers are spared. */
export async function clean(
  { provider, workspace }: Runtime,
  options: CleanOptions,
): Promise<string[]> {
  const removed = await provider.clean({ images: options.images ?? false });
  if (options.jobsOlderThan !== undefined) {
    const old = olderThan(await listJobs(workspace), options.jobsOlderThan);
    await removeJobs(workspace, old);
    removed.push(...old.map(({ name }) => `job ${name}`));
  }
  return [...removed, ...(await removeDrafts(workspace, workspace.root))];
}

async function removeDrafts(workspace: Workspace, folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const isTask = entries.some(({ name }) => name === TASK_FILE);
  const removed: string[] = [];
  for (const entry of entries) {
    const file = path.join(folder, entry.name);
    if (isDraftName(entry.name)) {
      const changed = (await unlessMissing(stat(file)))?.mtimeMs ?? Infinity;
      if (Date.now() - changed < ABANDONED_AFTER_MS) continue;
      await rm(file, { recursive: true, force: true });
      removed.push(`draft ${workspace.relative(file)}`);
    } else if (
      entry.isDirectory() &&
      !isTask &&
      /^(\.envwright$|(?!\.|node_modules$))/.test(entry.name)
    ) {
      removed.push(...(await removeDrafts(workspace, file)));
    }
  }
  return removed;
}
