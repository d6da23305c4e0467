// The four parts of a task that a rewrite changes together.
import { readFile } from "node:fs/promises";
import type { TreeEntry } from "../../files/tree";
import { MAX_TEXT_BYTES } from "../../task/config";
import type { Task } from "../../task/task";
import { textOf } from "./bundle";

export const PARTS = {
  instruction: /^(steps\/[^/]+\/)?instruction\.md$/,
  fixtures: /^(environment|steps\/[^/]+\/workdir)\//,
  oracle: /^(steps\/[^/]+\/)?solution\//,
  tests: /^(steps\/[^/]+\/)?tests\//,
};
export type Part = keyof typeof PARTS;

export function filesOf(task: Task, part: Part): TreeEntry[] {
  return task.files.filter(({ path, kind }) => kind !== "folder" && PARTS[part].test(path));
}

/** Undefined for a link, and for a file that is binary or large. */
export async function smallTextOf(entry: TreeEntry): Promise<string | undefined> {
  const isSmall = entry.kind === "file" && entry.size <= MAX_TEXT_BYTES;
  return isSmall ? textOf(await readFile(entry.absolute)) : undefined;
}
