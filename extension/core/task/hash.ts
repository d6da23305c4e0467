// A task has two hashes: one of what decides its behaviour, and one of every byte.
import { readFileSync } from "node:fs";
import path from "node:path";
import { toFailure } from "../errors/errors";
import { isTable, parseToml } from "../files/toml";
import { hashEntry, hashText, hashTree, listTree, type TreeEntry } from "../files/tree";
import { compareText, decodeText } from "../util/text";
import { MAX_TEXT_BYTES, TASK_FILE } from "./config";

export interface TaskHashes {
  /** Of what decides behaviour. Every result is bound to it. */
  hash: string;
  /** Of every file as it is, names and metadata too. */
  filesHash: string;
}

const LABEL_KEYS = ["task", "metadata", "source", "schema_version", "version"];
const ABOUT_THE_TASK = /^((readme|licen[cs]e|notice)(\.(md|txt|rst))?|\.git(ignore|attributes))$/i;
const CACHE =
  /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.ipynb_checkpoints|__MACOSX|Thumbs\.db)(\/|$)/;
const IN_IMAGE = /^environment\//;

export async function hashTask(folder: string): Promise<TaskHashes> {
  return hashTaskFiles(await listTree(folder));
}

/** For a folder that cannot even be listed, its fault stands for its content. */
export function hashesOfFault(error: unknown): TaskHashes {
  const hash = hashText(JSON.stringify(toFailure(error)));
  return { hash, filesHash: hash };
}

export async function hashTaskFiles(files: TreeEntry[]): Promise<TaskHashes> {
  const digests = new Map<TreeEntry, string>();
  for (const entry of files) digests.set(entry, await hashEntry(entry));
  // A link or a Compose file can bring a README into the container.
  const mayUseReadme = files.some(
    (entry) =>
      ABOUT_THE_TASK.test(path.posix.basename(entry.linkTarget ?? "")) ||
      entry.path.endsWith("/docker-compose.yaml"),
  );
  const parts = withoutCaches(files)
    .filter((entry) => mayUseReadme || !ABOUT_THE_TASK.test(entry.path))
    .map((entry) =>
      entry.path === TASK_FILE
        ? [TASK_FILE, behaviourOfConfig(entry) ?? digests.get(entry)]
        : [entry.path, entry.kind === "file" && (entry.mode & 0o100) !== 0, digests.get(entry)],
    );
  return { hash: hashText(JSON.stringify(parts)), filesHash: await hashTree(files, digests) };
}

/**
 * Leaves out what tools drop in a folder. Bytecode in the image's files whose source is missing
 * stays: it may be the task's puzzle, or a leak of its answer.
 */
export function withoutCaches(files: TreeEntry[]): TreeEntry[] {
  const paths = new Set(files.map((entry) => entry.path));
  const isOrphan = (file: string): boolean =>
    IN_IMAGE.test(file) &&
    file.endsWith(".pyc") &&
    !paths.has(file.replace(/__pycache__\/([^/.]+)[^/]*$/, "$1.py"));
  return files.filter((entry) => !CACHE.test(entry.path) || isOrphan(entry.path));
}

/** The settings, however they are laid out or commented. Undefined if the file cannot be parsed. */
function behaviourOfConfig({ absolute, size }: TreeEntry): unknown {
  if (size > MAX_TEXT_BYTES) return undefined;
  try {
    const table = parseToml(decodeText(readFileSync(absolute)), TASK_FILE);
    const ours = isTable(table.metadata) && table.metadata.envwright;
    const settings = Object.entries(table).filter(([key]) => !LABEL_KEYS.includes(key));
    // The one piece of metadata that decides behaviour: the server of a remote task.
    return canonical([Object.fromEntries(settings), isTable(ours) ? ours.openenv : undefined]);
  } catch {
    return undefined;
  }
}

function canonical(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(canonical);
  if (typeof value === "string" || value instanceof Date) return JSON.stringify(value);
  if (!isTable(value)) return String(value);
  const sorted = Object.entries(value).sort(([a], [b]) => compareText(a, b));
  return Object.fromEntries(sorted.map(([key, inner]) => [key, canonical(inner)]));
}
