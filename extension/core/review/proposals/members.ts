// The tasks that share one proposal, as they stand now.
import type { TaskTracker } from "../../task/tracker";
import type { Workspace } from "../../workspace/workspace";
import type { Member, ProposalRecord } from "./proposal";
import { areSame } from "./status";

/** With the paths that they have after moves. */
export function membersNow(
  workspace: Workspace,
  tracker: TaskTracker,
  { members = [], decision }: ProposalRecord,
): Member[] {
  return members.map((member) => {
    const { hash } = (decision?.action === "accepted" && member.validated) || member;
    const found = tracker.trace({ path: member.path, hash });
    // A path through a link stays as it is.
    const stays = !found || found === tracker.at(workspace.resolve(member.path));
    return stays ? member : { ...member, path: found.path };
  });
}

/** The paths of those that accepting would replace, and that are edited or gone. */
export function editedMembers(
  workspace: Workspace,
  tracker: TaskTracker,
  members: Member[] = [],
): string[] {
  return members
    .filter((one) => !one.leftOut && !areSame(tracker.at(workspace.resolve(one.path)), one))
    .map((one) => one.path);
}
