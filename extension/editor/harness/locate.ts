import path from "node:path";
import { HARNESS_FILE } from "../../core/harness/spec";
import { exists } from "../../core/use-cases/common";
import type { Project } from "../projects/project";

/** The harness folder that a path is, or lies directly in. */
export async function harnessHolding(file: string): Promise<string | undefined> {
  for (const folder of [file, path.dirname(file)])
    if (await exists(path.join(folder, HARNESS_FILE))) return folder;
  return undefined;
}

/** A proposed harness names its task from the folder that accepting would create. */
export function placeOfDraft({ catalog, root }: Project, folder: string): string | undefined {
  const proposal = catalog.proposals.proposals.find((each) => each.folder === folder);
  return proposal && path.resolve(root, proposal.target);
}
