// The four parts of a task that a rewrite changes together.
import { readFile } from "node:fs/promises";
import type { TreeEntry } from "../../files/tree";
import { plainText } from "../../task/harden/harden";
import { hasHelperName } from "../../task/harden/helpers";
import { MAX_TEXT_BYTES } from "../../task/config";
import { hasFile, type Task } from "../../task/task";
import { textOf } from "./bundle";

export const PARTS = {
  instruction: /^(steps\/[^/]+\/)?instruction\.md$/,
  fixtures: /^(environment|steps\/[^/]+\/workdir)\//,
  oracle: /^(steps\/[^/]+\/)?solution\//,
  tests: /^(steps\/[^/]+\/)?tests\//,
};
export type Part = keyof typeof PARTS;

/** Hardening is no part of what a task says, so its files and its words are left out. */
export function filesOf(task: Task, part: Part): TreeEntry[] {
  return task.files.filter(
    ({ path, kind }) => kind !== "folder" && PARTS[part].test(path) && !hasHelperName(path),
  );
}

/** The child with an ancestor's oracle in place of its own. It keeps its hash, and so its image. */
export function withOracleOf(ancestor: Task, child: Task): Task | undefined {
  const isOracle = ({ path }: { path: string }): boolean => PARTS.oracle.test(`${path}/`);
  const files = [
    ...child.files.filter((file) => !isOracle(file)),
    ...ancestor.files.filter(isOracle),
  ];
  const fits = child.steps.every((taskStep) =>
    hasFile({ files }, `${taskStep.solutionFolder ?? ""}/solve.sh`),
  );
  return fits ? { ...child, files } : undefined;
}

/** Undefined for a link, and for a file that is binary or large. */
export async function smallTextOf(entry: TreeEntry): Promise<string | undefined> {
  const isSmall = entry.kind === "file" && entry.size <= MAX_TEXT_BYTES;
  const text = isSmall ? textOf(await readFile(entry.absolute)) : undefined;
  return text && plainText(entry.path, text);
}
