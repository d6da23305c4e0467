// A tar file is read twice: once for the names of its tasks, and once for the files of those wanted.
import { createHash } from "node:crypto";
import { createReadStream, rmSync } from "node:fs";
import { mkdtemp } from "node:fs/promises";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { hashText, TREE_LIMITS } from "../../files/tree";
import { decompress, MAGIC_BYTES } from "../archive/decompress";
import { type ArchiveEntry, entriesOf } from "../archive/entries";
import { asCopyOf, writeContent } from "../archive/task-writer";
import { unpackTasks } from "../archive/unpack";
import { tally } from "../limits";
import { type Source, type SourceContext, taskMarkedBy, tasksAmong } from "../source";

const APPLE_DOUBLE = "00051607";
const MAX_APPLE_DOUBLE_BYTES = 1024 ** 2;

export function firstBytes(file: string): Promise<Buffer> {
  return buffer(createReadStream(file, { end: MAGIC_BYTES - 1 }));
}

export async function checksumOf(file: string, signal: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(file, { signal })) hash.update(chunk as Buffer);
  return `sha256:${hash.digest("hex")}`;
}

export async function openTar(file: string, context: SourceContext): Promise<Source> {
  const { subfolder, scratch, operation } = context;
  const start = await firstBytes(file);
  const read = (): AsyncIterable<ArchiveEntry> =>
    entriesOf(decompress(start, createReadStream(file)), operation.signal);
  const [marked, linkedTo] = [new Set<string>(), new Set<string>()];
  const [countEntries, countBytes] = [tally("entries"), tally("bytes")];
  for await (const { path: name, kind, size, linkTarget = "" } of read()) {
    countEntries(1);
    countBytes(size);
    const task = kind === "folder" ? undefined : taskMarkedBy(name);
    if (task !== undefined) marked.add(task);
    if (kind === "hard-link") linkedTo.add(linkTarget);
  }
  return {
    tasks: tasksAmong(marked, subfolder),
    async *unpack(wanted) {
      const entries = withHardLinksFilled(withoutAppleDoubles(read()), linkedTo, scratch);
      yield* unpackTasks(entries, wanted, scratch, tally("bytes"));
    },
  };
}

/** On macOS, tar adds a file "._NAME" for the attributes of each file. */
async function* withoutAppleDoubles(
  entries: AsyncIterable<ArchiveEntry>,
): AsyncIterable<ArchiveEntry> {
  for await (const entry of entries) {
    const isSuspect = entry.kind === "file" && path.posix.basename(entry.path).startsWith("._");
    if (!isSuspect || entry.size > MAX_APPLE_DOUBLE_BYTES) yield entry;
    else {
      const bytes = await buffer(entry.content as AsyncIterable<Uint8Array>);
      if (bytes.toString("hex", 0, 4) !== APPLE_DOUBLE) yield { ...entry, content: [bytes] };
    }
  }
}

/** A hard link becomes a copy. Its original may lie in a task that is not wanted, so it is set aside. */
async function* withHardLinksFilled(
  entries: AsyncIterable<ArchiveEntry>,
  linkedTo: Set<string>,
  scratch: string,
): AsyncIterable<ArchiveEntry> {
  const home = await mkdtemp(path.join(scratch, "linked-"));
  const placeOf = (name: string): string => path.join(home, hashText(name));
  for await (const entry of entries) {
    const isOriginal =
      entry.kind === "file" && linkedTo.has(entry.path) && entry.size <= TREE_LIMITS.fileBytes;
    if (isOriginal) {
      rmSync(placeOf(entry.path), { force: true });
      await writeContent(placeOf(entry.path), entry);
    }
    if (isOriginal) yield asCopyOf(placeOf(entry.path), entry);
    else if (entry.kind === "hard-link") yield asCopyOf(placeOf(entry.linkTarget ?? ""), entry);
    else yield entry;
  }
}
