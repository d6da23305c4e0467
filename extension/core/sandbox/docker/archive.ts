import { createReadStream } from "node:fs";
import path from "node:path";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import tar from "tar-stream";
import type { TreeEntry } from "../../files/tree";
import {
  type DownloadOptions,
  MAX_DOWNLOAD_BYTES,
  type SandboxFile,
  type UploadOptions,
} from "../sandbox";

const TAR_TYPES = { file: "file", folder: "directory", link: "symlink" } as const;

export function packFiles(
  files: SandboxFile[],
  { keepsTimes }: UploadOptions = {},
): Promise<Buffer> {
  const pack = tar.pack();
  for (const { path: name, kind, mode, uid, gid, linkTarget, content, modifiedAt } of files) {
    const header = { name: name.slice(1), type: TAR_TYPES[kind], mode, uid, gid };
    const mtime = keepsTimes ? new Date(modifiedAt ?? 0) : new Date();
    pack.entry({ ...header, mtime, linkname: linkTarget }, content ?? "");
  }
  pack.finalize();
  return buffer(pack);
}

/** Streams a build context from disk. `replaced` has other bytes and modes for some of its files. */
export function packContext(
  entries: TreeEntry[],
  replaced: Map<string, { content: Buffer; mode: number }>,
): Readable {
  const pack = tar.pack();
  async function fill(): Promise<void> {
    for (const entry of entries) {
      const { path: name, size, linkTarget: linkname } = entry;
      const { content, mode = entry.mode } = replaced.get(name) ?? {};
      const header = { name, type: TAR_TYPES[entry.kind], mode, linkname };
      if (entry.kind !== "file" || content) pack.entry(header, content ?? "");
      else await pipeline(createReadStream(entry.absolute), pack.entry({ ...header, size }));
    }
    pack.finalize();
  }
  fill().catch((error: unknown) => pack.destroy(error instanceof Error ? error : undefined));
  return Readable.from(pack, { objectMode: false });
}

/** Reads the archive that the engine gives for the container path `source`. */
export async function unpackFiles(
  archive: Readable,
  source: string,
  { recursive = true, maxFileBytes = MAX_DOWNLOAD_BYTES }: DownloadOptions,
): Promise<SandboxFile[]> {
  const absolute = (name: string): string =>
    path.posix.join(path.posix.dirname(source), name).replace(/(.)\/$/, "$1");
  const extract = tar.extract();
  archive.on("error", (error) => extract.destroy(error)).pipe(extract);
  const files: SandboxFile[] = [];
  let budget = MAX_DOWNLOAD_BYTES;
  try {
    for await (const entry of extract) {
      const { name, type, mode, size, uid, gid, linkname, mtime } = entry.header;
      const modifiedAt = mtime.getTime();
      const common = { path: absolute(name), mode: mode & 0o7777, size, uid, gid, modifiedAt };
      if (type === "file") {
        const fits = size <= Math.min(maxFileBytes, budget);
        if (fits) budget -= size;
        files.push({ ...common, kind: "file", content: fits ? await buffer(entry) : undefined });
      } else if (type === "link") {
        // A hard link has the bytes of a file that came earlier.
        const original = files.find((file) => file.path === absolute(linkname));
        if (original) files.push({ ...original, path: common.path });
      } else if (type === "symlink") {
        files.push({ ...common, kind: "link", linkTarget: linkname });
      } else if (type === "directory") {
        files.push({ ...common, kind: "folder" });
      }
      if (!recursive) break;
      entry.resume();
    }
  } finally {
    archive.destroy();
  }
  return files;
}
