import { type Change, type ChangeKind, kindOfChange } from "../../sandbox/file-change";
import type { Container, SandboxFile } from "../../sandbox/sandbox";
import { formatOf } from "./paths";

export { type Change, type ChangeKind, kindOfChange };

/** Of a larger file, the checks know only that it is there. */
export const MAX_STUDIED_BYTES = 8 * 1024 ** 2;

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
