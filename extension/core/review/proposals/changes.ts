import { readFile } from "node:fs/promises";
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { isUtf8 } from "node:buffer";
import { compareText, decodeText, isBinary } from "../../util/text";
import { hashEntry, listTree, type TreeEntry } from "../../files/tree";

const MOST_DIFFED_BYTES = 2 * 1024 ** 2;
const DIFF_PATIENCE_MS = 3000;

export interface FileChange {
  /** Relative to both folders. */
  path: string;
  kind: "added" | "removed" | "modified";
  /** Unset on the side that lacks the file. */
  before?: TreeEntry;
  after?: TreeEntry;
}

async function filesIn(folder: string): Promise<Map<string, TreeEntry>> {
  const entries = (await listTree(folder)).filter(({ kind }) => kind !== "folder");
  return new Map(entries.map((entry) => [entry.path, entry]));
}

function modeOf({ kind, mode }: TreeEntry): string {
  if (kind === "link") return "120000";
  return mode & 0o100 ? "100755" : "100644";
}

async function haveSameContent(a: TreeEntry, b: TreeEntry): Promise<boolean> {
  return a.size === b.size && (await hashEntry(a)) === (await hashEntry(b));
}

/** The files that differ between any two folders, in bytes, link target or run bit. */
export async function compareFolders(
  beforeFolder: string,
  afterFolder: string,
): Promise<FileChange[]> {
  const [old, current] = await Promise.all([filesIn(beforeFolder), filesIn(afterFolder)]);
  const changes: FileChange[] = [];
  for (const path of [...new Set([...old.keys(), ...current.keys()])].sort(compareText)) {
    const [before, after] = [old.get(path), current.get(path)];
    if (!before || !after) {
      changes.push({ path, kind: before ? "removed" : "added", before, after });
    } else if (modeOf(before) !== modeOf(after) || !(await haveSameContent(before, after))) {
      changes.push({ path, kind: "modified", before, after });
    }
  }
  return changes;
}

/** Undefined where the file is binary or too large. UTF-8 keeps its mark and its line ends. */
async function textOf(entry?: TreeEntry): Promise<string | undefined> {
  if (entry?.kind !== "file") return entry?.linkTarget ?? "";
  if (entry.size > MOST_DIFFED_BYTES) return undefined;
  const bytes = await readFile(entry.absolute);
  if (isBinary(bytes)) return undefined;
  return isUtf8(bytes) ? bytes.toString("utf8") : decodeText(bytes);
}

function modeLines({ before, after }: FileChange): string[] {
  const [old, current] = [before && modeOf(before), after && modeOf(after)];
  if (!old || !current) return [`${old ? "deleted" : "new"} file mode ${old ?? current ?? ""}`];
  return old === current ? [] : [`old mode ${old}`, `new mode ${current}`];
}

async function hunksOf({ path, before, after }: FileChange): Promise<string> {
  if (before && after && (await haveSameContent(before, after))) return "";
  const [from, to] = [before ? `a/${path}` : "/dev/null", after ? `b/${path}` : "/dev/null"];
  const [old, current] = await Promise.all([textOf(before), textOf(after)]);
  const differ = `${from} (${before?.size ?? 0} bytes) and ${to} (${after?.size ?? 0} bytes) differ`;
  if (old === undefined || current === undefined) return `Binary or large files ${differ}\n`;
  if (old === current) return before && after ? `Files ${differ} in encoding or line ends\n` : "";
  const options = { context: 3, timeout: DIFF_PATIENCE_MS, headerOptions: FILE_HEADERS_ONLY };
  const patch = createTwoFilesPatch(from, to, old, current, undefined, undefined, options);
  return patch ?? `Files ${differ} in too many lines to show\n`;
}

/** One unified diff, laid out as git does. */
export async function unifiedDiff(changes: FileChange[]): Promise<string> {
  let diff = "";
  for (const change of changes) {
    const header = [`diff --git a/${change.path} b/${change.path}`, ...modeLines(change)];
    diff += `${header.join("\n")}\n${await hunksOf(change)}`;
  }
  return diff;
}
