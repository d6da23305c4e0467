import { isBelow, leavesOf } from "../sandbox/files";
import type { FileChange } from "../sandbox/sandbox";

const OUR_FOLDERS = ["/logs/agent", "/logs/verifier", "/solution", "/tests"];
const OUR_ENTRIES = ["/logs", "/logs/artifacts"];

/** What differs from the image, without Envwright's own files and the parent folders of changes. */
export function agentChanges(changes: FileChange[]): FileChange[] {
  return leavesOf(changes)
    .filter(
      ({ path: file }) =>
        !OUR_ENTRIES.includes(file) && !OUR_FOLDERS.some((folder) => isBelow(file, folder)),
    )
    .map(({ path, kind }) => ({ path, kind }));
}
