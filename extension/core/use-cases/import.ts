// Bringing tasks in from a folder, an archive, a repository or a hub.
import type { ImportRequest, ImportResult } from "../datasets/import";
import type { Operation } from "../util/operation";
import { plural } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { tasksFolder } from "./authoring";

export interface ImportInput extends Omit<ImportRequest, "address" | "out"> {
  /** A path, an address or a dataset's name, as the user typed it. */
  source: string;
  /** By default the workspace's folder of tasks. */
  out?: string;
  revision?: string;
  subfolder?: string;
}

export async function importTasks(
  workspace: Workspace,
  input: ImportInput,
  operation: Operation,
): Promise<ImportResult> {
  const { parseAddress } = await import("../datasets/address");
  const address = parseAddress(input.source, input, (given) => workspace.locate(given));
  const out = input.out === undefined ? tasksFolder(workspace) : workspace.locate(input.out);
  const importer = await import("../datasets/import");
  return importer.importTasks({ ...input, address, out }, operation);
}

export const GONE_UPSTREAM = "The source no longer has it. It was left in place.";

export function describeKept({ local, changedUpstream }: ImportResult["kept"][number]): string {
  const here = local === "edited" ? "It was edited here" : "It was deleted or moved here";
  return changedUpstream
    ? `${here}, so the source's newer version was not taken.`
    : `${here}, and has not changed in the source.`;
}

export function describeOrigin({ source }: ImportResult): string {
  const revision = source.revision ? ` at ${source.revision}` : "";
  return `${source.address}${revision} holds ${plural(source.tasks, "task")}.`;
}

export function summarizeImport(result: ImportResult): string {
  const { imported, updated, unchanged, kept, gone, skipped } = result;
  const counts = [
    `${plural(imported.length, "task")} imported`,
    updated.length && `${updated.length} updated`,
    unchanged && `${unchanged} unchanged`,
    kept.length && `${kept.length} kept`,
    gone.length && `${gone.length} gone upstream`,
    `${skipped.length} skipped`,
  ];
  return `${counts.filter(Boolean).join(", ")}.`;
}
