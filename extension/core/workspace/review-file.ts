// reviews/ mirrors the paths of the tasks, with a decision, waivers and any number of probes for each.
import { readdirSync, statSync } from "node:fs";
import path from "node:path";

export const REVIEWS_FOLDER = "reviews";

export type ReviewKind = "waivers" | "decision" | `${string}.probe`;

export interface ReviewFile {
  file: string;
  kind: ReviewKind;
  probeId?: string;
  /** Where the task was when the file was written. */
  folder: string;
}

/** For a folder that may belong to someone else, and so be closed to us. */
export function listReadableReviewFiles(root: string): ReviewFile[] {
  try {
    return listReviewFiles(root);
  } catch {
    return [];
  }
}

export function reviewFile(root: string, folder: string, kind: ReviewKind): string {
  // A task outside the workspace must not lead out of reviews/.
  const parts = (path.relative(root, path.resolve(root, folder)) || ".").split(path.sep);
  const inside = parts.map((part) =>
    /^\.\.?$|:$/.test(part) ? `_${part.replace(":", "")}_` : part,
  );
  return `${path.join(root, REVIEWS_FOLDER, ...inside)}.${kind}.json`;
}

export function listReviewFiles(root: string): ReviewFile[] {
  const home = path.join(root, REVIEWS_FOLDER);
  if (!statSync(home, { throwIfNoEntry: false })?.isDirectory()) return [];
  const names = readdirSync(home, { recursive: true, encoding: "utf8" });
  return names.sort().flatMap((name) => reviewAt(root, path.join(home, name)) ?? []);
}

/** What a path in reviews/ stands for. The file need not exist. */
export function reviewAt(root: string, file: string): ReviewFile | undefined {
  const name = path.relative(path.join(root, REVIEWS_FOLDER), file);
  const [, place, word, probeId] =
    /^(.+)\.(waivers|decision|([\w-]+)\.probe)\.json$/s.exec(name) ?? [];
  if (!place || name.startsWith(`..${path.sep}`)) return undefined;
  const parts = place.split(path.sep).map((part) => part.replace(/^_(\.\.?)_$/, "$1"));
  return { file, kind: word as ReviewKind, probeId, folder: path.resolve(root, ...parts) };
}
