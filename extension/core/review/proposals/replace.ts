// Replaces a task's files in place. The task's folder is moved into a hidden one beside it, changed
// there, and moved back. So nobody sees it half written, and it stays the same folder for its .git,
// for links to it and for a shell that stands in it. A journal lets the next command finish.
// A task that is itself the workspace cannot be moved, so only its contents are. It has no
// task.toml meanwhile, and so is no task to any reader.
import { randomBytes } from "node:crypto";
import { mkdir, readdir, realpath, rename, rm } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { exists, readJson, unlessMissing, writeJson } from "../../files/files";
import { withLock } from "../../files/lock";
import { copyTree, NOT_CONTENT } from "../../files/tree";
import { TASK_FILE } from "../../task/config";
import { STATE_FOLDER } from "../../workspace/root";
import type { Workspace } from "../../workspace/workspace";
import { homeOf, RECORD_FILE } from "./folders";
import type { ProposalRecord } from "./proposal";

/** `folder` leads from the real path of the workspace to that of the task. */
const journalSchema = z.object({ id: z.string().regex(/^[^./\\][^/\\]*$/), folder: z.string() });

export interface Replacement {
  /** The proposal's. Its record becomes `record` if, and only if, the task is replaced. */
  id: string;
  record?: ProposalRecord;
  task: string;
  source: string;
  /** Gets the task and the copy of `source` once nobody can edit them. Throws to call it off. */
  check(task: string, copy: string): Promise<void>;
}

function journalsOf(workspace: Workspace): string {
  return homeOf(workspace, ".replacing");
}

/** `folder` is the journal's, which is empty for a task that is the workspace. */
function stagingOf(
  root: string,
  folder: string,
  key: string,
): Record<"root" | "task" | "copy" | "old" | "new", string> {
  const task = path.resolve(root, folder);
  const above = folder ? path.dirname(task) : path.join(root, STATE_FOLDER);
  const at = (name: string): string => path.join(above, `.envwright-replacing-${key}`, name);
  return {
    root: at(""),
    task: folder ? at("task") : task,
    copy: at("copy"),
    old: at("old"),
    new: at("new"),
  };
}

export async function replaceTask(workspace: Workspace, replacement: Replacement): Promise<void> {
  const [journals, key] = [journalsOf(workspace), randomBytes(6).toString("hex")];
  const task = await realpath(replacement.task);
  const root = await realpath(workspace.root);
  const folder = path.relative(root, task);
  const staging = stagingOf(root, folder, key);
  await mkdir(journals, { recursive: true });
  await withLock(journals, async () => {
    await writeJson(path.join(journals, `${key}.json`), { id: replacement.id, folder });
    try {
      // All that needs disk space comes before the task is touched.
      if (replacement.record)
        await writeJson(path.join(journals, `${key}.record`), replacement.record);
      await mkdir(staging.old, { recursive: true });
      await copyTree(replacement.source, staging.copy);
      if (folder) await rename(task, staging.task);
      await moveContents(staging.task, staging.old, "first");
      await replacement.check(staging.old, staging.copy);
      // From this rename on, `finish` completes the replacement instead of rolling it back.
      await rename(staging.copy, staging.new);
    } finally {
      await finish(workspace, key);
    }
  });
}

/** Completes or rolls back each replacement that was interrupted. */
export async function finishInterrupted(workspace: Workspace): Promise<void> {
  const journals = journalsOf(workspace);
  const keys = async (): Promise<string[]> =>
    ((await unlessMissing(readdir(journals))) ?? []).flatMap(
      (name) => /^(\w+)\.json$/.exec(name)?.[1] ?? [],
    );
  if (!(await keys()).length) return;
  await withLock(journals, async () => {
    for (const key of await keys()) await finish(workspace, key);
  });
}

/** Safe to interrupt at any step, and to run again. */
async function finish(workspace: Workspace, key: string): Promise<void> {
  const stem = path.join(journalsOf(workspace), key);
  const { id, folder } = await readJson(`${stem}.json`, journalSchema);
  const root = await realpath(workspace.root);
  const task = path.resolve(root, folder);
  const staging = stagingOf(root, folder, key);
  const isReplaced = await isThere(staging.new);
  const contents = isReplaced ? staging.new : staging.old;
  if ((await isThere(staging.task)) && (await isThere(contents))) {
    if (!folder) await keepRestored(contents, task, key);
    await moveContents(contents, staging.task, "last");
    // Someone may have restored the missing task meanwhile, and edited it.
    if (folder)
      await rename(staging.task, (await exists(task)) ? `${task}-recovered-${key}` : task);
  }
  const record = path.join(homeOf(workspace, id), RECORD_FILE);
  await (isReplaced
    ? unlessMissing(rename(`${stem}.record`, record))
    : rm(`${stem}.record`, { force: true }));
  // Only copies are left in it, and a read-only one must not stop every later command.
  await rm(staging.root, { recursive: true, force: true }).catch(() => undefined);
  await rm(`${stem}.json`);
}

/** A journal may come from someone else, so no link is followed. */
async function isThere(folder: string): Promise<boolean> {
  return (await unlessMissing(realpath(folder))) === folder;
}

/** Sets aside what someone has put, meanwhile, where `contents` are about to go. */
async function keepRestored(contents: string, task: string, key: string): Promise<void> {
  for (const name of await readdir(contents)) {
    const file = path.join(task, name);
    if (await exists(file)) await rename(file, `${file}-recovered-${key}`);
  }
}

async function moveContents(from: string, to: string, taskFile: "first" | "last"): Promise<void> {
  const names = await readdir(from);
  names.sort((a, b) => Number(b === TASK_FILE) - Number(a === TASK_FILE));
  for (const name of taskFile === "first" ? names : names.reverse()) {
    if (!NOT_CONTENT.has(name)) await rename(path.join(from, name), path.join(to, name));
  }
}
