import { cp, lstat, realpath, rm } from "node:fs/promises";
import path from "node:path";
import { outsidePolicy } from "../../policy/spec";
import type { Task } from "../../task/task";
import { TaskTracker } from "../../task/tracker";
import { EnvwrightError } from "../../errors/errors";
import { createFolder, exists, isInside, subfolders, writeJson } from "../../files/files";
import { groupBy } from "../../util/group";
import type { Operation } from "../../util/operation";
import { hashText } from "../../files/tree";
import type { Workspace } from "../../workspace/workspace";
import { harborChecksum } from "./checksum";
import { type Job, listJobs, type Matches, MATCHES_FILE, readJob, readMatches } from "../jobs/jobs";
import { RECORD_VERSION, type TaskRef, taskRef } from "../jobs/records";
import { CACHE_FILE, writeTrialCache } from "../jobs/trial-cache";
import type { Trial } from "../jobs/trials";

export interface ImportRequest {
  folder: string;
  /** The tasks that its trials may count toward. */
  tasks: Task[];
  /** Counts a trial whose task has the same name but other content. */
  trustNames?: boolean;
  /** The name that its trials count for. Under one that the user made up, all set-ups pool. */
  policy?: string;
}

export interface ImportedTask {
  /** As the job calls it. */
  name: string;
  trials: number;
  /** The task in the workspace, if one matches. */
  path: string | null;
  matchedBy: "checksum" | "name" | null;
  /** Otherwise its trials show as stale, or toward no task. */
  counts: boolean;
}

/** Copies a Harbor job into the workspace, and ties its trials to tasks. Doing it twice adds nothing. */
export async function importJob(
  workspace: Workspace,
  request: ImportRequest,
  operation: Operation,
): Promise<{ job: Job; tasks: ImportedTask[] }> {
  const source = await readJob(request.folder, { asWritten: true });
  const policy =
    request.policy === undefined ? undefined : await outsidePolicy(request.policy, workspace);
  const checksums: Record<string, string> = {};
  const matches: Matches = { version: RECORD_VERSION, tasks: {}, checksums, policy };
  const report: ImportedTask[] = [];
  const match = await matcherFor(workspace, request, operation);
  for (const trials of groupBy(
    source.trials,
    (trial) => `${trial.task.name}\0${checksumOf(trial)}`,
  ).values()) {
    const found = match(trials[0]);
    if (found) for (const { name } of trials) matches.tasks[name] = found.ref;
    if (found?.by === "checksum") checksums[checksumOf(trials[0])] = found.ref.hash;
    report.push({
      name: trials[0].task.name,
      trials: trials.length,
      path: found?.ref.path ?? null,
      matchedBy: found?.by ?? null,
      counts: found?.counts ?? false,
    });
  }
  const folder = await copyIntoWorkspace(workspace, source, operation.signal);
  await writeJson(path.join(folder, MATCHES_FILE), matches);
  await rm(path.join(folder, CACHE_FILE), { force: true });
  await writeTrialCache(folder, (await readJob(folder, { asWritten: true })).trials);
  return { job: await readJob(folder), tasks: report };
}

/** Envwright's own trials carry its hash of the task in place of Harbor's. */
function checksumOf(trial: Trial): string {
  return trial.checksum ?? trial.task.hash;
}

interface Match {
  ref: TaskRef;
  by: "checksum" | "name";
  counts: boolean;
}

/** The key of a name that a task had before a rename. */
function formerly(name: string): string {
  return `\0${name}`;
}

async function matcherFor(
  workspace: Workspace,
  { tasks, trustNames = false }: ImportRequest,
  { signal, report }: Operation,
): Promise<(trial: Trial) => Match | undefined> {
  const tracker = await TaskTracker.read(
    workspace,
    tasks.map(({ folder }) => folder),
  );
  const imports = await Promise.all(
    (await subfolders(workspace.stateFolder("jobs"))).map(readMatches),
  );
  const hashes = new Map(imports.flatMap((each) => Object.entries(each?.checksums ?? {})));
  const keys: { key: string | undefined; task: Task }[] = [];
  for (const [done, task] of tasks.entries()) {
    signal.throwIfAborted();
    if (done % 100 === 0)
      report({ type: "progress", done, total: tasks.length, message: "Matching tasks" });
    const own = new Set([
      await harborChecksum(task.folder),
      task.hash,
      task.name,
      task.config.task?.name,
    ]);
    for (const key of own) keys.push({ key, task });
    const earlier = tracker
      .at(task.folder)
      ?.earlier.map((state) => path.posix.basename(state.path));
    for (const name of new Set(earlier)) keys.push({ key: formerly(name), task });
  }
  const byKey = groupBy(keys, ({ key }) => key);
  const tasksWith = (key: string): Task[] => byKey.get(key)?.map(({ task }) => task) ?? [];

  return (trial) => {
    const names = [trial.task.name, path.posix.basename(trial.task.path.replaceAll("\\", "/"))];
    // A name that several tasks share tells nothing.
    const named = [...names, ...names.map(formerly)]
      .map(tasksWith)
      .find((some) => some.length === 1)?.[0];
    const checksum = checksumOf(trial);
    const same = [checksum, tracker.contentHash(hashes.get(checksum) ?? checksum)].flatMap(
      tasksWith,
    );
    const twin = same.find((task) => task === named) ?? same[0];
    if (twin) return { ref: taskRef(workspace, twin), by: "checksum", counts: true };
    if (!named) return undefined;
    const hash = trustNames ? named.hash : `other:${checksum}`;
    return { ref: { ...taskRef(workspace, named), hash }, by: "name", counts: trustNames };
  };
}

async function copyIntoWorkspace(
  workspace: Workspace,
  source: Job,
  signal: AbortSignal,
): Promise<string> {
  await workspace.ignoreStateInGit();
  const from = await realpath(source.folder);
  if (isInside(from, await realpath(workspace.root))) {
    throw new EnvwrightError(
      "not-a-job",
      "That folder holds the workspace, so it cannot be copied into it.",
      "Name the folder of one job.",
    );
  }
  const copy = (to: string): Promise<void> =>
    cp(from, to, {
      recursive: true,
      // A link could show a file from anywhere on this machine as part of the job.
      filter: async (file) => {
        signal.throwIfAborted();
        const stats = await lstat(file);
        return stats.isFile() || stats.isDirectory();
      },
    });
  const jobs = workspace.stateFolder("jobs");
  const suffixed = path.join(jobs, `${source.name}__${hashText(from).slice(0, 6)}`);
  for (const job of await listJobs(workspace)) {
    if ((await realpath(job.folder)) === from) return job.folder;
    if (source.id ? job.id !== source.id : job.folder !== suffixed) continue;
    // It was imported before, and may have grown since.
    await copy(job.folder);
    return job.folder;
  }
  const plain = path.join(jobs, source.name);
  const folder =
    !source.id || source.name.startsWith(".") || (await exists(plain)) ? suffixed : plain;
  await createFolder(folder, copy);
  return folder;
}
