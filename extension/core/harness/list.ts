import { readdir } from "node:fs/promises";
import path from "node:path";
import { TASK_FILE } from "../task/config";
import { type Failure, systemCode, toFailure } from "../errors/errors";
import { compareText } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { loadHarness } from "./load";
import { moveFinder } from "./moved-task";
import { HARNESS_FILE } from "./spec";
import { type HarnessView, viewHarness } from "./view";

/** A harness that cannot be read is listed too, with the cause. */
export type ListedHarness =
  (HarnessView & { failure?: undefined }) | { name: string; path: string; failure: Failure };

/** Every harness in the workspace. No hook is run. Task folders that are known need not be read. */
export async function listHarnesses(
  workspace: Workspace,
  taskFolders: readonly string[] = [],
): Promise<ListedHarness[]> {
  const listed: ListedHarness[] = [];
  const findMoved = moveFinder(workspace.root);
  for (const folder of await findHarnesses(workspace.root, new Set(taskFolders))) {
    try {
      listed.push(viewHarness(workspace, await loadHarness(folder, { findMoved })));
    } catch (error) {
      const name = path.basename(folder);
      listed.push({ name, path: workspace.relative(folder), failure: toFailure(error) });
    }
  }
  return listed;
}

async function findHarnesses(folder: string, tasks: ReadonlySet<string>): Promise<string[]> {
  if (tasks.has(folder)) return [];
  const entries = await readdir(folder, { withFileTypes: true }).catch((error: unknown) => {
    if (["EACCES", "EPERM", "ENOENT"].includes(systemCode(error) ?? "")) return [];
    throw error;
  });
  const has = (file: string): boolean => entries.some((entry) => entry.name === file);
  if (has(TASK_FILE)) return [];
  if (has(HARNESS_FILE)) return [folder];
  const found = await Promise.all(
    entries
      .filter((entry) => entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name))
      .map((entry) => findHarnesses(path.join(folder, entry.name), tasks)),
  );
  return found.flat().sort(compareText);
}
