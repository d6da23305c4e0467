import type { SandboxFile } from "./sandbox";

/** One path before and after some work. A side is unset where the path does not exist. */
export interface Change {
  path: string;
  before?: SandboxFile;
  after?: SandboxFile;
}

export type ChangeKind = "added" | "deleted" | "edited" | "permissions" | "none";

export function kindOfChange({ before, after }: Change): ChangeKind {
  if (!before) return after ? "added" : "none";
  if (!after) return "deleted";
  if (!hasSameContent(before, after)) return "edited";
  // The owner of a link gives no rights.
  if (after.kind === "link") return "none";
  const isSame = before.mode === after.mode && before.uid === after.uid && before.gid === after.gid;
  return isSame ? "none" : "permissions";
}

function hasSameContent(a: SandboxFile, b: SandboxFile): boolean {
  if (a.kind !== b.kind || a.linkTarget !== b.linkTarget || a.size !== b.size) return false;
  return !a.content || !b.content || a.content.equals(b.content);
}
