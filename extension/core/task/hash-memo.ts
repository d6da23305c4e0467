// The hashes of folders whose files have not been touched, so that showing thousands of tasks need
// not read them all. What runs, verifies or exports a task always reads it.
import { lstatSync, type Stats } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { readJson, writeAtomic } from "../files/files";
import { pauseNowAndThen } from "../util/operation";
import { hashTree, listTree } from "../files/tree";
import { cacheFile } from "../files/user-cache";

/** On a coarse clock, a file that was written just now can change again and keep its time. */
const SETTLED_AFTER_MS = 2000;
const WORTH_SAVING = 200;
const MOST_PATHS = 1000;

/** `paths` is joined by NUL. */
type Entry = [hash: string, paths: string, stamp: string];
const memoSchema = z.array(z.tuple([z.string(), z.tuple([z.string(), z.string(), z.string()])]));

export class HashMemo {
  private unsaved = 0;

  private constructor(
    private readonly file: string,
    private readonly entries: Map<string, Entry>,
  ) {}

  static async open(root: string): Promise<HashMemo> {
    const file = cacheFile("hashes", root);
    return new HashMemo(file, new Map(await readJson(file, memoSchema).catch(() => [])));
  }

  /** Gives what `hashFolder` does. */
  async hashOf(folder: string): Promise<string> {
    await pauseNowAndThen();
    const settledBefore = Date.now() - SETTLED_AFTER_MS;
    const [knownHash = "", knownPaths, knownStamp] = this.entries.get(folder) ?? [];
    if (knownPaths && stampOf(folder, knownPaths.split("\0"), settledBefore) === knownStamp)
      return knownHash;

    const files = await listTree(folder);
    const hash = await hashTree(files);
    // The time of a folder covers the names in it. The dot also follows a link to the folder.
    const paths = [".", ...files.map((file) => file.path)];
    const stamp = paths.length <= MOST_PATHS && stampOf(folder, paths, settledBefore);
    if (stamp) {
      this.entries.set(folder, [hash, paths.join("\0"), stamp]);
      this.unsaved++;
    }
    return hash;
  }

  async save(): Promise<void> {
    if (this.unsaved < WORTH_SAVING) return;
    this.unsaved = 0;
    // Without it, the next reading is only slower.
    await writeAtomic(this.file, JSON.stringify([...this.entries])).catch(() => undefined);
  }
}

/** No program can set a file's change time. Unset where a path is missing, or too new to trust. */
function stampOf(folder: string, paths: string[], settledBefore: number): string | undefined {
  let stamp = "";
  for (const file of paths) {
    const stats = statsOf(folder + path.sep + file);
    if (!stats || stats.ctimeMs > settledBefore) return undefined;
    stamp += `${stats.ino} ${Math.floor(stats.ctimeMs)} ${stats.size},`;
  }
  return stamp;
}

function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file);
  } catch {
    return undefined;
  }
}
