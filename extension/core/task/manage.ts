import { rename } from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { EnvwrightError } from "../errors/errors";
import { createFolder, exists, isInside, readJson, readText } from "../files/files";
import { removeTomlKey, setTomlValue } from "../files/toml-edit";
import { copyTree } from "../files/tree";
import { listReviewFiles, reviewFile } from "../workspace/review-file";
import { Workspace } from "../workspace/workspace";
import { parseTaskConfig, TASK_FILE } from "./config";
import { hashTask } from "./hash";
import { harnessesLinkedTo, relinked } from "./harness-links";
import { FamilyTree, formerFoldersIn, readFamilyTree } from "./family";
import { listTask, listTasks } from "./listing";
import { readTaskText, requireTaskFolder } from "./task";
import { TaskTracker } from "./tracker";
import { requireTaskName, rewriteFile, rewriteFiles } from "./write";

const COPY_OF = ["metadata", "envwright", "copy_of"];
const PARENT = ["metadata", "envwright", "parent"];

interface Edit {
  file: string;
  text: string;
}

/** Copies a task. The copy has the same parent, and no children or harnesses. */
export async function duplicateTask(
  workspace: Workspace,
  folder: string,
  destination: string,
): Promise<void> {
  await requireTaskFolder(folder);
  await requireTaskName(destination);
  const { hash } = await hashTask(folder);
  const renamed = await packageRenamed(folder, path.basename(destination), true);
  const config = await markedAsCopy(workspace, { folder, hash }, renamed);
  await createFolder(destination, async (draft) => {
    await copyTree(folder, draft);
    if (config) await rewriteFile(path.join(draft, TASK_FILE), config);
  });
  // Once it is edited, only the history tells that it began as a copy.
  await TaskTracker.read(workspace, [folder, destination]);
}

/** The mark keeps the two on one side of a hold-out, in every clone and after any edit. */
async function markedAsCopy(
  workspace: Workspace,
  { folder, hash }: { folder: string; hash: string },
  renamed?: string,
): Promise<string | undefined> {
  if ((await listTask(folder)).failure) return undefined;
  const place = isInside(workspace.root, folder)
    ? workspace.relative(folder)
    : path.basename(folder);
  const text = renamed ?? (await readTaskText({ folder }, TASK_FILE));
  const withPath = setTomlValue(text, [...COPY_OF, "path"], place, TASK_FILE);
  return setTomlValue(withPath, [...COPY_OF, "hash"], hash, TASK_FILE);
}

/** Renames a task's folder, and follows it in children, harnesses and reviews. It does all of that or nothing. */
export async function renameTask(
  workspace: Workspace,
  folder: string,
  name: string,
): Promise<{ folder: string; updated: string[] }> {
  const destination = path.join(path.dirname(folder), name);
  await requireTaskFolder(folder);
  await requireTaskName(folder, name);
  const tasks = await listTasks(workspace.root);
  // On a file system that ignores case, the task itself answers to a name that differs only so.
  const differsInCase =
    destination !== folder && destination.toLowerCase() === folder.toLowerCase();
  if (tasks.some((task) => task.name === name) || (!differsInCase && (await exists(destination)))) {
    throw new EnvwrightError(
      "already-exists",
      `The name ${name} is taken.`,
      "Choose another name. Nothing was changed.",
    );
  }

  const tracker = await TaskTracker.read(workspace, [folder]);
  // Every edit is worked out first, so that one which cannot be made stops all of them.
  const own = await packageRenamed(folder, name, false);
  const edits = [
    ...(own ? [{ file: path.join(destination, TASK_FILE), text: own }] : []),
    ...(await parentEdits(
      new FamilyTree(tasks, formerFoldersIn(workspace, tracker))
        .childrenOf(folder)
        .map((child) => child.folder),
      name,
    )),
    ...(await harnessesLinkedTo(workspace.root, folder)).map((harness) => ({
      file: harness.file,
      text: relinked(harness, destination),
    })),
  ];
  const reviews = await reviewsToMove(workspace, tracker, folder, destination);
  const moved: [string, string][] = [];
  try {
    for (const [from, to] of [[folder, destination] as const, ...reviews]) {
      await rename(from, to);
      moved.unshift([from, to]);
    }
    await rewriteFiles(edits);
  } catch (error) {
    for (const [from, to] of moved) await rename(to, from);
    throw error;
  }
  await TaskTracker.read(workspace, [destination]);
  const updated = [...edits.map(({ file }) => file), ...reviews.map(([, to]) => to)];
  return { folder: destination, updated };
}

/** The tracker would follow the task anyway, but a teammate's clone has only reviews/. */
async function reviewsToMove(
  workspace: Workspace,
  tracker: TaskTracker,
  from: string,
  to: string,
): Promise<[string, string][]> {
  const moves: [string, string][] = [];
  const probes = listReviewFiles(workspace.root).flatMap(({ kind, probeId, folder }) =>
    probeId && folder === from ? kind : [],
  );
  for (const kind of ["decision", "waivers", ...probes] as const) {
    const [old, current] = [
      reviewFile(workspace.root, from, kind),
      reviewFile(workspace.root, to, kind),
    ];
    // Either file may be that of another task, which had the name before.
    const stored = await readJson(old, z.object({ hash: z.string().optional() })).catch(() => ({}));
    const isOwn = tracker.trace({ ...stored, path: workspace.relative(from) }) === tracker.at(from);
    if (isOwn && (await exists(old)) && !(await exists(current))) moves.push([old, current]);
  }
  return moves;
}

/** What deleting a task would leave dangling. */
export interface DeletionPlan {
  /** The folders of its children. */
  children: string[];
  /** Its own parent, which the children get instead. Without one they become roots. */
  newParent?: string;
  /** The harness.json files that name it, and will not load or will have no task. */
  harnesses: string[];
}

export async function planDeletion(root: string, folder: string): Promise<DeletionPlan> {
  const workspace = Workspace.withoutSettings(root);
  const family = await readFamilyTree(workspace, await TaskTracker.read(workspace));
  const children = family.childrenOf(folder).map((child) => child.folder);
  const newParent = family.parentOf(folder)?.name ?? family.at(folder)?.parent;
  // An edit that cannot be made must show before the task is gone.
  await parentEdits(children, newParent);
  return {
    children,
    newParent,
    harnesses: (await harnessesLinkedTo(root, folder)).map(({ file }) => file),
  };
}

/** Call once the task's folder is in the trash. */
export async function reparentChildren({ children, newParent }: DeletionPlan): Promise<void> {
  await rewriteFiles(await parentEdits(children, newParent));
}

function parentEdits(children: string[], parent: string | undefined): Promise<Edit[]> {
  return Promise.all(
    children.map(async (child) => {
      const file = path.join(child, TASK_FILE);
      const text = await readText(file);
      return {
        file,
        text: parent ? setTomlValue(text, PARENT, parent, file) : removeTomlKey(text, PARENT, file),
      };
    }),
  );
}

/** The task.toml with `[task] name` following the folder, where it has one that should. */
async function packageRenamed(
  folder: string,
  name: string,
  always: boolean,
): Promise<string | undefined> {
  if ((await listTask(folder)).failure) return undefined;
  const text = await readTaskText({ folder }, TASK_FILE);
  const [organisation, short] = parseTaskConfig(text).task?.name.split("/") ?? [];
  if (!organisation || (!always && short !== path.basename(folder))) return undefined;
  const plain = name
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+|\.{2,}/g, "-")
    .replace(/^[_.-]+/, "");
  return setTomlValue(text, ["task", "name"], `${organisation}/${plain || "task"}`, TASK_FILE);
}
