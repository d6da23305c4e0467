// Writes one task from untrusted entries. Its links are made last, so nothing is written through one.
// The writes are synchronous: for small files, the thread pool costs several times what they do.
import {
  closeSync,
  createReadStream,
  mkdirSync,
  openSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import path from "node:path";
import { EnvwrightError, systemCode } from "../../errors/errors";
import { checkLimits, NOT_CONTENT } from "../../files/tree";
import { pauseNowAndThen } from "../../util/operation";
import type { ArchiveEntry } from "./entries";

/** As on Linux. */
const MAX_LINK_HOPS = 40;

export class TaskWriter {
  private links?: Map<string, string>;
  private count = 0;
  private bytes = 0;

  constructor(readonly folder: string) {}

  /** The entry's path is relative to the task. A hard link must come with its content. */
  async add(entry: ArchiveEntry): Promise<void> {
    const { path: file, kind } = entry;
    if (NOT_CONTENT.has(file.split("/", 1)[0]?.toLowerCase() ?? "")) return;
    checkLimits(entry, ++this.count, (this.bytes += entry.size));
    if (kind === "special") {
      throw new EnvwrightError(
        "special-file",
        "This is a device, a pipe, a sparse file or a hard link to no file, which cannot be unpacked.",
        "Have the Dockerfile create it.",
        { file },
      );
    }
    await pauseNowAndThen();
    const target = path.join(this.folder, file);
    try {
      mkdirSync(kind === "folder" ? target : path.dirname(target), { recursive: true });
      if (kind === "folder") return;
      // Of two entries with one path, the later counts, as with tar.
      rmSync(target, { force: true });
      this.links?.delete(file);
      if (kind === "link") (this.links ??= new Map()).set(file, entry.linkTarget ?? "");
      else await writeContent(target, entry);
    } catch (error) {
      throw asClash(error, file);
    }
  }

  finish(): void {
    mkdirSync(this.folder, { recursive: true });
    if (!this.links) return;
    requireLinksInside(this.links);
    for (const [file, target] of this.links) {
      try {
        symlinkSync(target, path.join(this.folder, file));
      } catch (error) {
        throw asClash(error, file);
      }
    }
  }
}

export async function writeContent(
  target: string,
  { mode, content }: Pick<ArchiveEntry, "mode" | "content">,
): Promise<void> {
  // No setuid bit, and nothing that its owner cannot read.
  const handle = openSync(target, "wx", (mode & 0o777) | 0o400);
  try {
    for await (const chunk of content) writeFileSync(handle, chunk);
  } finally {
    closeSync(handle);
  }
}

/** The entry with the content of a file that was written earlier. Without that file, it is not one. */
export function asCopyOf(file: string, entry: ArchiveEntry): ArchiveEntry {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) return { ...entry, kind: "special" };
  async function* content(): AsyncIterable<Uint8Array> {
    yield* createReadStream(file) as AsyncIterable<Buffer>;
  }
  return { ...entry, kind: "file", size: stats.size, content: content() };
}

function asClash(error: unknown, file: string): unknown {
  if (!/^(EEXIST|ENOTDIR|(ERR_FS_)?EISDIR)$/.test(systemCode(error) ?? "")) return error;
  return new EnvwrightError(
    "invalid-archive",
    "The source uses a part of this path both for a folder and for a file or a link.",
    "Ask its author for a sound archive.",
    { file },
  );
}

/** Follows each link as the system would, through the others, whether or not its end exists. */
export function requireLinksInside(links: Map<string, string>): void {
  // Some disks ignore case, and there another spelling names the same link.
  const fold = (file: string): string => file.normalize().toLowerCase();
  const folded = new Map([...links].map(([file, target]) => [fold(file), target]));
  const targetOf = (file: string): string | undefined => links.get(file) ?? folded.get(fold(file));
  for (const [file, target] of links) {
    if (staysInside(file, targetOf)) continue;
    throw new EnvwrightError(
      "link-leaves-folder",
      `This link leads out of the folder, or in a circle, to ${target}.`,
      "Replace it with a copy of the file, or create the link in the Dockerfile.",
      { file },
    );
  }
}

function staysInside(link: string, targetOf: (file: string) => string | undefined): boolean {
  const [place, rest] = [[] as string[], link.split("/")];
  let hops = 0;
  for (let part = rest.shift(); part !== undefined; part = rest.shift()) {
    if (part === "" || part === ".") continue;
    if (part === "..") {
      if (place.pop() === undefined) return false;
      continue;
    }
    const target = targetOf([...place, part].join("/"));
    if (target === undefined) place.push(part);
    else if (++hops > MAX_LINK_HOPS || path.win32.isAbsolute(target)) return false;
    else rest.unshift(...target.split(/[/\\]/));
  }
  return true;
}
