import path from "node:path";
import type { Workspace } from "./workspace";

export const REVIEWS_FOLDER = "reviews";

/** The file in reviews/ that mirrors a task's path. */
export function reviewFile(
  { root }: Pick<Workspace, "root">,
  folder: string,
  kind: "waivers" | "decision",
): string {
  // A task outside the workspace must not lead out of reviews/.
  const parts = (path.relative(root, path.resolve(root, folder)) || ".").split(path.sep);
  const inside = parts.map((part) =>
    /^\.\.?$|:$/.test(part) ? `_${part.replace(":", "")}_` : part,
  );
  return `${path.join(root, REVIEWS_FOLDER, ...inside)}.${kind}.json`;
}
