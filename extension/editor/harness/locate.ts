import path from "node:path";
import { HARNESS_FILE } from "../../core/use-cases/harness";
import { exists } from "../../core/use-cases/common";

/** The harness folder that a path is, or lies directly in. */
export async function harnessHolding(file: string): Promise<string | undefined> {
  for (const folder of [file, path.dirname(file)])
    if (await exists(path.join(folder, HARNESS_FILE))) return folder;
  return undefined;
}
