// The hashes of folders whose files have not been touched, so that showing thousands of tasks need
// not read them all. What runs, verifies or exports a task reads its files.
import { lstatSync, type Stats } from "node:fs";
import path from "node:path";
import * as z from "zod";
import { readJson, writeAtomic } from "../files/files";
import { pauseNowAndThen } from "../util/operation";
import { hashText, listTree } from "../files/tree";
import { cacheFile } from "../files/user-cache";
import { hashTaskFiles, type TaskHashes } from "./hash";

/** On a coarse clock, a file that was written just now can change again and keep its time. */
const SETTLED_AFTER_MS = 2000;
/** Reading this much again takes longer than writing the memo. Each file counts as 4 KiB at least. */
const WORTH_SAVING_BYTES = 800 * 1024;
const LEAST_FILE_BYTES = 4096;

/** `paths` is joined by NUL, and `stamp` is a hash of their sizes and times. */
const entrySchema = z.tuple([z.string(), z.string(), z.string(), z.string()]);
type Entry = [hash: string, filesHash: string, paths: string, stamp: string];
const memoSchema = z.array(z.tuple([z.string(), entrySchema]));

/** A command or the editor reads the tasks many times, and the file only once. */
const opened = new Map<string, Promise<HashMemo>>();

export class HashMemo {
  private unsaved = 0;

  private constructor(
    private readonly file: string,
    private readonly entries: Map<string, Entry>,
  ) {}

  static open(root: string): Promise<HashMemo> {
    const file = cacheFile("hashes", root);
    const memo = opened.get(file) ?? HashMemo.read(file);
    opened.set(file, memo);
    return memo;
  }

  static async read(file: string): Promise<HashMemo> {
    return new HashMemo(file, new Map(await readJson(file, memoSchema).catch(() => [])));
  }

  /** Gives what `hashTask` does. */
  async hashOf(folder: string): Promise<TaskHashes> {
    await pauseNowAndThen();
    const settledBefore = Date.now() - SETTLED_AFTER_MS;
    const known = this.entries.get(folder);
    if (known && stampOf(folder, known[2].split("\0"), settledBefore) === known[3])
      return { hash: known[0], filesHash: known[1] };

    const files = await listTree(folder);
    const hashes = await hashTaskFiles(files);
    // The time of a folder covers the names in it. The dot also follows a link to the folder.
    const paths = [".", ...files.map((file) => file.path)];
    const stamp = stampOf(folder, paths, settledBefore);
    if (stamp) {
      this.entries.set(folder, [hashes.hash, hashes.filesHash, paths.join("\0"), stamp]);
      for (const { size } of files) this.unsaved += Math.max(size, LEAST_FILE_BYTES);
    }
    return hashes;
  }

  async save(): Promise<void> {
    if (this.unsaved < WORTH_SAVING_BYTES) return;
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
  return hashText(stamp).slice(0, 24);
}

function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file);
  } catch {
    return undefined;
  }
}
