import path from "node:path";
import type { Workspace } from "../../workspace/workspace";

export const RECORD_FILE = "proposal.json";

/** Holds a proposal's record, its `files/` and its `base/`. */
export function homeOf(workspace: Workspace, id: string): string {
  return path.join(workspace.stateFolder("proposals"), id);
}
