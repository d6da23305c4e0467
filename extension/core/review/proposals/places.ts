// Finds a proposal's parent, target and accepted result after renames and moves.
import path from "node:path";
import { exists, subfolders } from "../../files/files";
import { hashFolder } from "../../files/tree";
import type { TaskTracker, TrackedTask } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import type { Proposal, ProposalRecord } from "./proposal";

/** Where a record's parent and target are now. `above` is its parent, where that is a proposal. */
export async function placesNow(
  workspace: Workspace,
  tracker: TaskTracker,
  { parent, target, replaces, decision, validation }: ProposalRecord,
  above?: Proposal,
): Promise<{ parent: string; target: string }> {
  const placeOf = async (stored: string, found?: TrackedTask): Promise<string> => {
    const here = tracker.at(workspace.resolve(stored));
    // A path through a link stays as it is, and so does one that the tracker does not search.
    const stays = here ? here === found : await exists(workspace.resolve(stored));
    return stays || !found ? stored : found.path;
  };
  // Only `trace` will do for a task that may be overwritten or removed: `find` may give a copy.
  const found = replaces ? tracker.trace(parent) : tracker.find(parent);
  const parentNow = above?.target ?? (await placeOf(parent.path, found));
  if (decision?.action === "accepted" && validation) {
    const { filesHash, hash = filesHash } = validation;
    const result =
      (await movedHarness(workspace, target, filesHash)) ??
      (await placeOf(target, tracker.trace({ path: target, hash })));
    return { parent: replaces ? result : parentNow, target: result };
  }
  if (replaces) return { parent: parentNow, target: parentNow };
  const isBeside = path.posix.dirname(target) === path.posix.dirname(parent.path);
  return {
    parent: parentNow,
    target: isBeside
      ? path.posix.join(path.posix.dirname(parentNow), path.posix.basename(target))
      : target,
  };
}

/** The tracker knows only tasks, so a harness is found by its bytes. */
async function movedHarness(
  workspace: Workspace,
  target: string,
  filesHash: string,
): Promise<string | undefined> {
  if (path.posix.dirname(target) !== "harnesses" || (await exists(workspace.resolve(target))))
    return undefined;
  for (const folder of await subfolders(workspace.resolve(path.posix.dirname(target)))) {
    if ((await hashFolder(folder).catch(() => "")) === filesHash) return workspace.relative(folder);
  }
  return undefined;
}
