import { readdir } from "node:fs/promises";
import path from "node:path";
import { loadTask, type Task } from "../../task/task";
import { EnvwrightError } from "../../errors/errors";
import { createFolder, exists, isInside, readText, writeAtomic } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import { HarnessDraft } from "./draft";
import type { Piece } from "../gallery/entry";
import { buildPiece, type GalleryChoice } from "../gallery/gallery";
import { STARTER_HOOKS } from "../gallery/hook-source";
import { loadHarness, type LoadOptions } from "../load";
import { HARNESS_FILE, parseSpec } from "../spec";

export const HARNESSES_FOLDER = "harnesses";

export interface NewHarness {
  /** By default the task's name, with a number if that is taken. */
  name?: string;
  description?: string;
  /** By default one Contract, whose hooks change nothing yet. */
  layers?: GalleryChoice[];
}

export interface WrittenHarness {
  folder: string;
  /** The file to open: the new hook or Stage file if there is one, else harness.json. */
  file: string;
}

export async function createHarness(
  workspace: Workspace,
  task: Task,
  { name, description, layers = [] }: NewHarness = {},
): Promise<WrittenHarness> {
  const folder =
    name === undefined ? await freeFolder(workspace, task.name) : named(workspace, name);
  if (isInside(task.folder, folder)) {
    throw new EnvwrightError(
      "harness-inside-task",
      "The workspace is the task's own folder, and a harness must lie outside its task.",
      "Work from the folder above.",
    );
  }
  const draft = HarnessDraft.forTask(workspace, folder, task.folder, description);
  const starter: Piece = { kind: "contract", name: "hooks", source: STARTER_HOOKS };
  if (!layers.length) draft.add(starter);
  for (const choice of layers) draft.add(await checkedPiece(workspace, choice, task));
  const files = await draft.files();
  await createFolder(folder, (temporary) => writeAll(temporary, files));
  return written(folder, files);
}

/** Adds a layer from the gallery to a harness that exists. */
export async function addLayer(
  workspace: Workspace,
  harnessPath: string,
  choice: GalleryChoice,
  { placedAt }: LoadOptions = {},
): Promise<WrittenHarness> {
  const { folder, taskFolder } = await loadHarness(workspace.resolve(harnessPath), { placedAt });
  const file = path.join(folder, HARNESS_FILE);
  const task = taskFolder && (await exists(taskFolder)) ? await loadTask(taskFolder) : undefined;
  const draft = new HarnessDraft(
    workspace,
    placedAt ?? folder,
    parseSpec(await readText(file), file),
    await readdir(folder),
  );
  draft.add(await checkedPiece(workspace, choice, task));
  const files = await draft.files();
  await writeAll(folder, files);
  return written(folder, files);
}

/** harnesses/NAME, or NAME-2 and so on where that is taken. */
async function freeFolder(workspace: Workspace, name: string): Promise<string> {
  for (let attempt = 1; ; attempt++) {
    const folder = path.join(
      workspace.root,
      HARNESSES_FOLDER,
      attempt > 1 ? `${name}-${attempt}` : name,
    );
    if (!(await exists(folder))) return folder;
  }
}

function named(workspace: Workspace, name: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._ -]{0,99}$/u.test(name)) {
    return path.join(workspace.root, HARNESSES_FOLDER, name);
  }
  throw new EnvwrightError(
    "invalid-name",
    `"${name}" cannot be the name of a harness.`,
    "Use letters, digits, dots and dashes, starting with a letter or a digit.",
  );
}

async function checkedPiece(
  workspace: Workspace,
  choice: GalleryChoice,
  task?: Task,
): Promise<Piece> {
  const piece = await buildPiece(choice, task);
  if (piece.kind !== "chain") return piece;
  const { folder } = await loadTask(workspace.locate(piece.task));
  return { ...piece, task: workspace.relative(folder) };
}

export async function writeAll(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, content] of Object.entries(files)) {
    await writeAtomic(path.join(folder, name), content);
  }
}

function written(folder: string, files: Record<string, string>): WrittenHarness {
  const layerFile = Object.keys(files).find((name) => /(?<!\.d)\.(ts|sh)$/.test(name));
  return { folder, file: path.join(folder, layerFile ?? HARNESS_FILE) };
}
