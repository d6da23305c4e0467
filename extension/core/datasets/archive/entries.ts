// Reads an untrusted tar stream, one entry at a time.
import type { Readable } from "node:stream";
import tar from "tar-stream";
import { EnvwrightError, messageOf } from "../../errors/errors";
import type { TreeEntry } from "../../files/tree";
import { shorten } from "../../util/text";

export interface ArchiveEntry {
  /** With forward slashes, and no part that is empty, "." or "..". */
  path: string;
  kind: TreeEntry["kind"] | "hard-link" | "special";
  size: number;
  mode: number;
  /** For a hard link, the `path` of an earlier entry. */
  linkTarget?: string;
  content: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

const MAX_PATH_LENGTH = 4096;
const KINDS: Record<string, ArchiveEntry["kind"]> = {
  file: "file",
  "contiguous-file": "file",
  directory: "folder",
  symlink: "link",
  link: "hard-link",
};

/** A path that a source gives, in its plain form. Refuses one that could lead out of a folder. */
export function safePath(name: string): string {
  const shown = JSON.stringify(shorten(name, 200));
  const remedy = "Ask its author for one that holds only relative paths.";
  if (/^([/\\]|[a-z]:[/\\])|(^|[/\\])\.\.([/\\]|$)/i.test(name))
    throw new EnvwrightError("unsafe-path", `The path ${shown} leads out of the source.`, remedy);
  if (name.length > MAX_PATH_LENGTH || name.includes("\0"))
    throw new EnvwrightError("unsafe-path", `No file can have the path ${shown}.`, remedy);
  return name
    .split("/")
    .filter((part) => part && part !== ".")
    .join("/");
}

/** Whatever the caller leaves unread of an entry is skipped. */
export async function* entriesOf(
  input: Readable,
  signal: AbortSignal,
): AsyncIterable<ArchiveEntry> {
  const extract = tar.extract();
  input.on("error", (error) => extract.destroy(error)).pipe(extract);
  try {
    for await (const entry of extract) {
      signal.throwIfAborted();
      const { name, type, size, mode, linkname } = entry.header;
      const isSparse = JSON.stringify(entry.header).includes('"GNU.sparse.');
      const kind = (!isSparse && KINDS[type]) || "special";
      const linkTarget = kind === "hard-link" ? safePath(linkname) : linkname;
      yield { path: safePath(name), kind, size, mode, linkTarget, content: contentOf(entry) };
      entry.resume();
    }
  } catch (error) {
    signal.throwIfAborted();
    throw unreadable(error);
  } finally {
    input.destroy();
  }
}

async function* contentOf(entry: AsyncIterable<unknown>): AsyncIterable<Uint8Array> {
  // Not `for await`: a reader that stops early would destroy the entry, and the archive with it.
  const chunks = entry[Symbol.asyncIterator]();
  for (;;) {
    const next = await chunks.next().catch((error: unknown) => {
      throw unreadable(error);
    });
    if (next.done) return;
    yield next.value as Uint8Array;
  }
}

function unreadable(error: unknown): EnvwrightError {
  if (error instanceof EnvwrightError) return error;
  return new EnvwrightError(
    "invalid-archive",
    `This is not a tar archive, or it is damaged: ${messageOf(error).replace(/[.?]$/, "")}.`,
    "Fetch it again. Unpack an archive of another kind, such as zip, and import its folder.",
  );
}
