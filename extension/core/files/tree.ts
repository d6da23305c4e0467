// Small reads here are synchronous, with pauses: over thousands of tasks, handing each to the thread
// pool costs several times what the reads do.
import { createHash } from "node:crypto";
import { createReadStream, lstatSync, readdirSync, readFileSync } from "node:fs";
import { cp, mkdir, readdir, readlink, realpath } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { isInside, unlessMissing } from "./files";
import { pauseNowAndThen } from "../util/operation";
import { compareText } from "../util/text";

export const TREE_LIMITS = {
  entries: 200_000,
  fileBytes: 2 * 1024 ** 3,
  totalBytes: 8 * 1024 ** 3,
};

const READ_AT_ONCE_BYTES = 1024 ** 2;
export const NOT_CONTENT = new Set([".git", ".envwright"]);

export interface TreeEntry {
  /** Relative to the listed folder, with forward slashes. */
  path: string;
  absolute: string;
  kind: "file" | "folder" | "link";
  size: number;
  mode: number;
  linkTarget?: string;
}

/** Everything below `root`, sorted. Refuses links that lead out of it, and trees past the limits. */
export async function listTree(root: string): Promise<TreeEntry[]> {
  const entries: TreeEntry[] = [];
  let totalBytes = 0;

  async function visit(folder: string): Promise<void> {
    const names = readdirSync(path.join(root, folder)).filter(
      (name) => name !== ".DS_Store" && !(folder === "" && NOT_CONTENT.has(name)),
    );
    for (const name of names) {
      await pauseNowAndThen();
      const entry = await describeEntry(root, folder ? `${folder}/${name}` : name);
      totalBytes += entry.size;
      entries.push(entry);
      checkLimits(entry, entries.length, totalBytes);
      if (entry.kind === "folder") await visit(entry.path);
    }
  }

  await visit("");
  return entries.sort((a, b) => compareText(a.path, b.path));
}

async function describeEntry(root: string, relative: string): Promise<TreeEntry> {
  const absolute = path.join(root, relative);
  const stats = lstatSync(absolute);
  const mode = stats.mode & 0o777;
  if (stats.isDirectory()) return { path: relative, absolute, mode, kind: "folder", size: 0 };
  if (stats.isFile()) return { path: relative, absolute, mode, kind: "file", size: stats.size };
  if (!stats.isSymbolicLink()) {
    throw new EnvwrightError(
      "special-file",
      "This is a socket, pipe or device, which cannot be copied into a container.",
      "Remove it from the folder.",
      { file: relative },
    );
  }
  const linkTarget = await readlink(absolute);
  const realRoot = await realpath(root);
  const destination =
    (await unlessMissing(realpath(absolute))) ??
    path.resolve(realRoot, path.dirname(relative), linkTarget);
  if (!isInside(realRoot, destination)) {
    throw new EnvwrightError(
      "link-leaves-folder",
      `This link leads out of the folder, to ${linkTarget}.`,
      "Replace it with a copy of the file, or create the link in the Dockerfile.",
      { file: relative },
    );
  }
  return { path: relative, absolute, mode, kind: "link", size: 0, linkTarget };
}

export function checkLimits(
  entry: Pick<TreeEntry, "path" | "size">,
  count: number,
  totalBytes: number,
): void {
  const gib = (bytes: number): string => `${bytes / 1024 ** 3} GiB`;
  const excess = [
    entry.size > TREE_LIMITS.fileBytes && `This file is over ${gib(TREE_LIMITS.fileBytes)}.`,
    totalBytes > TREE_LIMITS.totalBytes && `The folder is over ${gib(TREE_LIMITS.totalBytes)}.`,
    count > TREE_LIMITS.entries && `The folder has over ${TREE_LIMITS.entries} files.`,
  ].find(Boolean);
  if (excess) {
    throw new EnvwrightError("too-large", excess, "Put large data in a base image instead.", {
      file: entry.path,
    });
  }
}

/** The part of a listing below `folder`, with paths relative to that folder. */
export function subtree(entries: TreeEntry[], folder: string): TreeEntry[] {
  const prefix = `${folder}/`;
  return entries
    .filter((entry) => entry.path.startsWith(prefix))
    .map((entry) => ({ ...entry, path: entry.path.slice(prefix.length) }));
}

export function hashText(content: string | Buffer): string {
  return createHash("sha256").update(content).digest("hex");
}

export async function hashEntry(entry: TreeEntry): Promise<string> {
  if (entry.kind !== "file") return `${entry.kind}:${entry.linkTarget ?? ""}`;
  await pauseNowAndThen();
  if (entry.size <= READ_AT_ONCE_BYTES) return hashText(readFileSync(entry.absolute));
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(entry.absolute)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}

/** Covers what git keeps (names, bytes, run bits), so that every clone gets the same hash. */
export async function hashTree(
  entries: TreeEntry[],
  known?: Map<TreeEntry, string>,
): Promise<string> {
  const hash = createHash("sha256");
  for (const entry of entries.filter(({ kind }) => kind !== "folder")) {
    const runs = entry.kind === "file" && (entry.mode & 0o100) !== 0;
    hash.update(
      `${entry.path}\0${String(runs)}\0${known?.get(entry) ?? (await hashEntry(entry))}\0`,
    );
  }
  return hash.digest("hex");
}

export async function hashFolder(folder: string): Promise<string> {
  return hashTree(await listTree(folder));
}

export async function copyTree(from: string, to: string): Promise<void> {
  // The real path, since `cp` would copy a linked folder as a link.
  const source = await realpath(from);
  await mkdir(to, { recursive: true });
  // One by one, since `cp` refuses to copy a task that is the workspace into its own .envwright.
  for (const name of (await readdir(source)).filter((one) => !NOT_CONTENT.has(one))) {
    const options = { recursive: true, verbatimSymlinks: true };
    await cp(path.join(source, name), path.join(to, name), options);
  }
}
