import { Reviews } from "../../extension/core/review/reviews";
import type { Workspace } from "../../extension/core/workspace/workspace";

/** The decision on a task, as the next command would find it. */
export async function readDecision(workspace: Workspace, folder: string) {
  return (await Reviews.about(workspace, [folder])).decisionOn({ folder });
}
