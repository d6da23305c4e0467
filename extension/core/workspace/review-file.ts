import path from "node:path";
import type { Workspace } from "./workspace";

export const REVIEWS_FOLDER = "reviews";

/** The file in reviews/ that mirrors a task's path. */
export function reviewFile(
  workspace: Workspace,
  folder: string,
  kind: "waivers" | "decision",
): string {
  // A task outside the workspace must not lead out of reviews/.
  const parts = workspace.relative(folder).split("/");
  const inside = parts.map((part) =>
    /^\.\.?$|:$/.test(part) ? `_${part.replace(":", "")}_` : part,
  );
  return `${path.join(workspace.root, REVIEWS_FOLDER, ...inside)}.${kind}.json`;
}
