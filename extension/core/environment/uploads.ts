import { readFile } from "node:fs/promises";
import path from "node:path";
import ignore from "ignore";
import { fileEntry, folderEntry } from "../sandbox/files";
import type { SandboxFile } from "../sandbox/sandbox";
import type { Task } from "../task/task";
import { readText } from "../workspace/files";
import { decodeText, hasUtf8Mark, isBinary, utf16Encoding } from "../workspace/text";
import { subtree, type TreeEntry } from "../workspace/tree";

const IGNORE_FILE = ".harborignore";
const ENTRY_SCRIPTS = new Set(["test.sh", "solve.sh", "setup.sh"]);

/** The files of a task's `folder`, as they go to `destination` in a container. */
export async function taskUpload(
  task: Task,
  folder: string,
  destination: string,
): Promise<SandboxFile[]> {
  const files: SandboxFile[] = [];
  for (const entry of await withoutIgnored(subtree(task.files, folder))) {
    files.push(await uploadOf(entry, path.posix.join(destination, entry.path)));
  }
  return files;
}

async function uploadOf(entry: TreeEntry, target: string): Promise<SandboxFile> {
  // The host's umask must not lock out a user other than root.
  if (entry.kind === "folder") return folderEntry(target, entry.mode | 0o755);
  if (entry.kind === "link") {
    return { path: target, kind: "link", mode: 0o777, size: 0, linkTarget: entry.linkTarget };
  }
  const bytes = await readFile(entry.absolute);
  const runs = ENTRY_SCRIPTS.has(entry.path) || (entry.mode & 0o100) !== 0;
  const content = entry.path.endsWith(".sh") ? asUnixScript(bytes) : bytes;
  return fileEntry(target, content, runs ? 0o755 : 0o644);
}

/** A script saved on Windows runs like a clean one. Lint warns that Harbor would trip on it. */
function asUnixScript(bytes: Buffer): Buffer {
  const firstLineEnd = bytes.indexOf("\n");
  // A carriage return further down may be data, as in a heredoc that writes a CSV file.
  const isForeign =
    utf16Encoding(bytes) ?? (hasUtf8Mark(bytes) || bytes[firstLineEnd - 1] === 0x0d);
  return isForeign && !isBinary(bytes) ? Buffer.from(decodeText(bytes)) : bytes;
}

async function withoutIgnored(entries: TreeEntry[]): Promise<TreeEntry[]> {
  let kept = entries;
  for (const rules of entries.filter((entry) => path.posix.basename(entry.path) === IGNORE_FILE)) {
    const scope = rules.path.slice(0, -IGNORE_FILE.length);
    const filter = ignore({ ignorecase: false }).add(await readText(rules.absolute));
    const isIgnored = ({ path: file, kind }: TreeEntry): boolean =>
      file.startsWith(scope) &&
      filter.ignores(file.slice(scope.length) + (kind === "folder" ? "/" : ""));
    kept = kept.filter((entry) => entry !== rules && !isIgnored(entry));
  }
  return kept;
}
