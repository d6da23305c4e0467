// Carries the diff between two folders over to a third, which has the same lines where it changes.
import { chmod, cp, lstat, mkdir, readFile, rm, rmdir, writeFile } from "node:fs/promises";
import path from "node:path";
import { diffArrays } from "diff";
import { hashEntry, hashText, listTree, type TreeEntry } from "../../files/tree";
import { compareFolders, type FileChange } from "./changes";

const MOST_MERGED_BYTES = 2 * 1024 ** 2;
const MOST_CHANGED_LINES = 4000;

/** Lines `start` to `end` of the old text, without the last, give way to `lines`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Each keeps its line end, so that no byte is lost. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function hunksBetween(old: string[], now: string[]): Hunk[] {
  const parts = diffArrays(old, now, { maxEditLength: MOST_CHANGED_LINES });
  if (!parts) return [{ start: 0, end: old.length, lines: now }];
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of parts) {
    const end = added ? at : at + value.length;
    const last = hunks.at(-1);
    const lines = added ? value : [];
    if ((added || removed) && last?.end === at)
      Object.assign(last, { end, lines: [...last.lines, ...lines] });
    else if (added || removed) hunks.push({ start: at, end, lines });
    at = end;
  }
  return hunks;
}

/** `other` with the edits that lead from `before` to `after`. Unset where they meet its own lines. */
export function carryText(before: string, after: string, other: string): string | undefined {
  const [old, own] = [linesOf(before), linesOf(other)];
  const differences = hunksBetween(old, own);
  const result: string[][] = [];
  let taken = 0;
  for (const { start, end, lines } of hunksBetween(old, linesOf(after))) {
    if (differences.some((one) => one.start < end && start < one.end)) return undefined;
    // New lines follow the line that they follow in the diff, before any of the task's own.
    const earlier = differences.filter(
      (one) => one.end <= start && (one.start < start || start < end),
    );
    const shift = earlier.reduce((sum, one) => sum + one.lines.length - one.end + one.start, 0);
    result.push(own.slice(taken, start + shift), lines);
    taken = end + shift;
  }
  const merged = [...result, own.slice(taken)].flat();
  const isJoined = merged.slice(0, -1).some((line) => !line.endsWith("\n"));
  return isJoined ? undefined : merged.join("");
}

/** Latin-1 gives one character for each byte, whatever the file's encoding. */
async function textOf(entry: TreeEntry | undefined): Promise<string | undefined> {
  const isText = entry?.kind === "file" && entry.size <= MOST_MERGED_BYTES;
  const text = isText ? await readFile(entry.absolute, "latin1") : undefined;
  return text?.includes("\0") ? undefined : text;
}

async function areAlike(a?: TreeEntry, b?: TreeEntry): Promise<boolean> {
  return a && b ? (await hashEntry(a)) === (await hashEntry(b)) : a === b;
}

function runs(entry?: TreeEntry): boolean {
  return !!entry && (entry.mode & 0o100) !== 0;
}

export class Diff {
  private constructor(
    private readonly changes: FileChange[],
    private readonly folders: { added: string[]; removed: string[] },
  ) {}

  static async between(before: string, after: string): Promise<Diff> {
    const foldersIn = async (root: string): Promise<Set<string>> =>
      new Set((await listTree(root)).flatMap((one) => (one.kind === "folder" ? one.path : [])));
    const [old, now] = [await foldersIn(before), await foldersIn(after)];
    return new Diff(await compareFolders(before, after), {
      added: [...now].filter((folder) => !old.has(folder)),
      removed: [...old].filter((folder) => !now.has(folder)).reverse(),
    });
  }

  /**
   * `shape` is the same for diffs that add and remove the same files, and edit lines in the same ones.
   * `lines` are those edits, as in "tests/test.sh: + pytest".
   */
  async describe(): Promise<{ shape: string; lines: string[] }> {
    const parts: unknown[] = [];
    const lines: string[] = [];
    for (const { path: file, before, after } of this.changes) {
      const [old, now] = [await textOf(before), await textOf(after)];
      parts.push(file, runs(before) === runs(after) || (runs(after) ? "+x" : "-x"));
      if (old === undefined || now === undefined) {
        parts.push(before && (await hashEntry(before)), after && (await hashEntry(after)));
        continue;
      }
      const own = linesOf(old);
      const show = (sign: string, line: string): number =>
        lines.push(`${file}: ${sign} ${Buffer.from(line, "latin1").toString().trimEnd()}`);
      for (const hunk of hunksBetween(own, linesOf(now))) {
        for (const line of own.slice(hunk.start, hunk.end)) show("-", line);
        for (const line of hunk.lines) show("+", line);
      }
    }
    return { shape: hashText(JSON.stringify(parts)), lines };
  }

  /** Gives the first file that it does not fit. `folder` is then partly changed, so give a copy. */
  async applyTo(folder: string): Promise<string | undefined> {
    const entries = new Map((await listTree(folder)).map((entry) => [entry.path, entry]));
    // Nothing is written below a link or a file.
    const isBlocked = (file: string): boolean => {
      const above = path.posix.dirname(file);
      return (
        above !== "." && ((entries.get(above)?.kind ?? "folder") !== "folder" || isBlocked(above))
      );
    };
    for (const change of this.changes) {
      const file = path.join(folder, change.path);
      if (isBlocked(change.path) || !(await carryFile(change, entries.get(change.path), file)))
        return change.path;
    }
    for (const name of this.folders.added.filter((one) => !entries.has(one) && !isBlocked(one)))
      await mkdir(path.join(folder, name), { recursive: true });
    // One that holds files of this task's own stays.
    for (const name of this.folders.removed.filter((one) => entries.get(one)?.kind === "folder"))
      await rmdir(path.join(folder, name)).catch(() => undefined);
    return undefined;
  }
}

async function carryFile(
  { before, after }: FileChange,
  own: TreeEntry | undefined,
  file: string,
): Promise<boolean> {
  if (await areAlike(before, own)) {
    await rm(file, { force: true });
    if (after) await cp(after.absolute, file, { verbatimSymlinks: true });
  } else {
    const [old, now, other] = await Promise.all([before, after, own].map(textOf));
    if (old === undefined || now === undefined || other === undefined) return false;
    const merged = carryText(old, now, other);
    if (merged === undefined) return false;
    await rm(file);
    await writeFile(file, merged, "latin1");
  }
  const mode = runs(before) === runs(after) ? own?.mode : after?.mode;
  if (after && mode !== undefined && (await lstat(file)).isFile()) await chmod(file, mode);
  return true;
}
