// Hardening a task that lies in a folder.
import { rm } from "node:fs/promises";
import path from "node:path";
import { listTree } from "../../files/tree";
import { TaskSource } from "../lint/source";
import { rewriteFile, writeTaskFiles } from "../write";
import { hardenGrader, isHardened, plainGrader, type TaskTexts } from "./harden";

const IS_READ =
  /(^|\/)(instruction\.md|Dockerfile)$|^(steps\/[^/]+\/)?tests\/.*\.(py|sh|bash|[cm]?js)$/;

/** What `hardenGrader` needs of a task: the text of its code, and the names of its other files. */
export async function readTaskTexts(folder: string): Promise<TaskTexts> {
  const entries = (await listTree(folder)).filter(({ kind }) => kind !== "folder");
  const source = new TaskSource(entries);
  const texts: TaskTexts = {};
  for (const { path: file } of entries)
    texts[file] = (IS_READ.test(file) ? await source.text(file) : undefined) ?? "";
  return texts;
}

/** Writes what `change` makes of a task's texts, and gives the paths that differ. */
async function changeTexts(
  folder: string,
  change: (files: TaskTexts) => TaskTexts,
): Promise<string[]> {
  const before = await readTaskTexts(folder);
  const after = change(before);
  const changed = Object.keys({ ...before, ...after }).filter((one) => before[one] !== after[one]);
  for (const file of changed) {
    const text = after[file];
    if (text === undefined) await rm(path.join(folder, file));
    else if (file in before) await rewriteFile(path.join(folder, file), text);
    else await writeTaskFiles(folder, { [file]: text });
  }
  return changed;
}

/** Gives the paths that changed. */
export function hardenFolder(folder: string): Promise<string[]> {
  return changeTexts(folder, hardenGrader);
}

/** Takes the hardening out. Gives whether there was any. */
export async function unhardenFolder(folder: string): Promise<boolean> {
  const plain = (files: TaskTexts): TaskTexts => (isHardened(files) ? plainGrader(files) : files);
  return (await changeTexts(folder, plain)).length > 0;
}
