import type { Container, SandboxFile } from "../../sandbox/sandbox";
import { formatOf } from "./paths";

/** Of a larger file, the checks know only that it is there. */
export const MAX_STUDIED_BYTES = 8 * 1024 ** 2;

/** One path before and after the oracle. A side is unset where the path does not exist. */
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

export async function fetchFile(
  container: Container,
  file: string,
): Promise<SandboxFile | undefined> {
  const options = { recursive: false, maxFileBytes: MAX_STUDIED_BYTES };
  return (await container.download(file, options))[0];
}

export function isCodeChange({ path, after }: Change): boolean {
  return after?.content !== undefined && formatOf(path, after.content) === "code";
}

export function isProgramOrSetting(change: Change): boolean {
  const { path, after } = change;
  if (!after?.content || kindOfChange(change) === "permissions") return false;
  return ["code", "config", "json", "binary"].includes(formatOf(path, after.content));
}
