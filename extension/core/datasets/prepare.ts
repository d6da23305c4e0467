// Turns a task as its source has it into the folder that is imported.
import { existsSync, lstatSync } from "node:fs";
import path from "node:path";
import { isInside } from "../files/files";
import { copyTree, hashText, hashTree, listTree, NOT_CONTENT, type TreeEntry } from "../files/tree";
import { TASK_FILE } from "../task/config";
import { withoutCaches } from "../task/hash";
import { convertTask } from "../task/import/import";
import { requireLinksInside } from "./archive/task-writer";

export interface Prepared {
  /** In the scratch folder. */
  draft: string;
  fingerprint: string;
  /** What could not be carried over. */
  notes: string[];
}

/** Copies a Harbor task, and converts one of Terminal-Bench 1. `spare` is a free path in `scratch`. */
export async function prepareTask(
  folder: string,
  scratch: string,
  spare: string,
): Promise<Prepared> {
  const isHarbor = existsSync(path.join(folder, TASK_FILE));
  const draft = isHarbor && isInside(scratch, folder) ? folder : spare;
  const notes = isHarbor ? [] : await convertTask(folder, draft);
  if (isHarbor && draft !== folder) {
    // Listing refuses what is past the limits, before any of it is copied.
    await listTree(folder);
    await copyTree(folder, draft);
  }
  const entries = await listTree(draft);
  // A link that stayed inside the source may lead out of the task in its new place.
  requireLinksInside(
    new Map(entries.flatMap(({ path, linkTarget }) => (linkTarget ? [[path, linkTarget]] : []))),
  );
  return { draft, notes, fingerprint: await fingerprintOf(entries) };
}

/** Undefined if nothing is there. A folder that no import can have made gets a fingerprint that none has. */
export async function fingerprintAt(folder: string): Promise<string | undefined> {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return undefined;
  const hasOwnData = [...NOT_CONTENT].some((name) => existsSync(path.join(folder, name)));
  if (!stats.isDirectory() || hasOwnData) return "edited";
  return listTree(folder).then(fingerprintOf, () => "edited");
}

/** Covers bytes, run bits, links and empty folders, but not what tools drop in a folder. */
async function fingerprintOf(entries: TreeEntry[]): Promise<string> {
  const content = withoutCaches(entries);
  const folders = content.filter(({ kind }) => kind === "folder").map((entry) => entry.path);
  return hashText(JSON.stringify([await hashTree(content), folders])).slice(0, 32);
}
