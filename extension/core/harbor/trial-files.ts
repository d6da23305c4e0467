// Reading Harbor's trial folder. Parts of it are mounted in the container, so the agent may have
// put links and pipes there: only plain files that really lie inside it are read.
import { lstat, readdir, readFile, realpath } from "node:fs/promises";
import path from "node:path";
import { toPosix } from "../files/files";
import { MAX_DOWNLOAD_BYTES, type SandboxFile } from "../sandbox/sandbox";

/** `file` must be written without links, as all below a scratch folder are. */
export async function isPlainFile(file: string): Promise<boolean> {
  const isDirect = (await realpath(file).catch(() => undefined)) === file;
  return isDirect && !!(await lstat(file).catch(() => undefined))?.isFile();
}

/** With paths relative to `folder`. A file past the limit comes without its content. */
export async function plainFilesIn(folder: string, maxFileBytes: number): Promise<SandboxFile[]> {
  const files: SandboxFile[] = [];
  let room = MAX_DOWNLOAD_BYTES;
  async function visit(place: string): Promise<void> {
    for (const entry of await readdir(place, { withFileTypes: true }).catch(() => [])) {
      const file = path.join(place, entry.name);
      if (entry.isDirectory()) await visit(file);
      if (!entry.isFile()) continue;
      const { size, mode } = await lstat(file);
      const fits = size <= Math.min(room, maxFileBytes);
      const content = fits ? await readFile(file).catch(() => undefined) : undefined;
      room -= content?.length ?? 0;
      files.push({ path: toPosix(path.relative(folder, file)), kind: "file", mode, size, content });
    }
  }
  if ((await realpath(folder).catch(() => undefined)) === folder) await visit(folder);
  return files;
}

/** Where Harbor puts what a step of the task has left, once that step is over. */
export function stepFolder(trialFolder: string, stepName: string | undefined): string {
  return stepName === undefined ? trialFolder : path.join(trialFolder, "steps", stepName);
}
