import { readdir, realpath, stat } from "node:fs/promises";
import path from "node:path";
import { hashEntry, hashText } from "../../files/tree";

/**
 * The `task_checksum` of Harbor's results: the Dirhash standard with SHA-256 over names and data.
 * Harbor leaves out what a .harborignore names and this does not, so such a task never matches.
 * Give it only the folder of a loaded task, whose links are known to stay inside it.
 */
export async function harborChecksum(folder: string): Promise<string | undefined> {
  return hashDirectory(folder, []).catch(() => undefined);
}

async function hashDirectory(folder: string, above: string[]): Promise<string | undefined> {
  const real = await realpath(folder);
  if (above.includes(real)) return undefined;
  const descriptors: Buffer[] = [];
  for (const name of await readdir(folder)) {
    const absolute = path.join(folder, name);
    const stats = await stat(absolute);
    const { size, mode } = stats;
    const hash = stats.isFile()
      ? await hashEntry({ path: name, absolute, kind: "file", size, mode })
      : await hashDirectory(absolute, [...above, real]);
    if (hash)
      descriptors.push(Buffer.from(`${stats.isFile() ? "data" : "dirhash"}:${hash}\0name:${name}`));
  }
  // Sorted as bytes, which is Python's order of code points. An empty folder does not count.
  const sorted = descriptors.sort((a, b) => a.compare(b));
  return sorted.length ? hashText(sorted.join("\0\0")) : undefined;
}
