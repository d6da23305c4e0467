import { rename } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { createFolder, exists, readText } from "../files/files";
import { reviewFile } from "../workspace/review-file";
import { removeTomlKey, setTomlValue } from "../files/toml-edit";
import { copyTree, listTree } from "../files/tree";
import { parseTaskConfig, TASK_FILE } from "./config";
import { harnessesLinkedTo, relinked } from "./harness-links";
import { FamilyTree } from "./family";
import { listTask, listTasks } from "./listing";
import { readTaskText, requireTaskFolder } from "./task";
import { requireTaskName, rewriteFile } from "./write";

const PARENT = ["metadata", "envwright", "parent"];

interface Edit {
  file: string;
  text: string;
}

/** Copies a task. The copy has the same parent, and no children or harnesses. */
export async function duplicateTask(folder: string, destination: string): Promise<void> {
  await requireTaskFolder(folder);
  await requireTaskName(destination);
  await listTree(folder);
  const renamed = await packageRenamed(folder, path.basename(destination), true);
  await createFolder(destination, async (draft) => {
    await copyTree(folder, draft);
    if (renamed) await rewriteFile(path.join(draft, TASK_FILE), renamed);
  });
}

/** Renames a task's folder, and follows it in children, harnesses and reviews below `root`. */
export async function renameTask(
  root: string,
  folder: string,
  name: string,
): Promise<{ folder: string; updated: string[] }> {
  const destination = path.join(path.dirname(folder), name);
  await requireTaskFolder(folder);
  await requireTaskName(folder, name);
  const tasks = await listTasks(root);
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

  // Every edit is worked out first, so that one which cannot be made stops all of them.
  const own = await packageRenamed(folder, name, false);
  const edits = [
    ...(own ? [{ file: path.join(destination, TASK_FILE), text: own }] : []),
    ...(await parentEdits(
      new FamilyTree(tasks).childrenOf(folder).map((child) => child.folder),
      name,
    )),
    ...(await harnessesLinkedTo(root, folder)).map((harness) => ({
      file: harness.file,
      text: relinked(harness, destination),
    })),
  ];
  await rename(folder, destination);
  const reviews = await moveReviews(root, folder, destination);
  await apply(edits);
  return { folder: destination, updated: [...edits.map(({ file }) => file), ...reviews] };
}

/** A verdict follows the content, so a rejection that stayed behind would let the task be exported. */
async function moveReviews(root: string, from: string, to: string): Promise<string[]> {
  const moved: string[] = [];
  for (const kind of ["decision", "waivers"] as const) {
    const [old, current] = [reviewFile({ root }, from, kind), reviewFile({ root }, to, kind)];
    if (!(await exists(old))) continue;
    await rename(old, current);
    moved.push(current);
  }
  return moved;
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
  const family = new FamilyTree(await listTasks(root));
  const children = family.childrenOf(folder).map((child) => child.folder);
  const newParent = (await listTask(folder)).parent;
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
  await apply(await parentEdits(children, newParent));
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

async function apply(edits: Edit[]): Promise<void> {
  for (const { file, text } of edits) await rewriteFile(file, text);
}
