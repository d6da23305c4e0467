import path from "node:path";
import type { Workspace } from "../../workspace/workspace";

export const RECORD_FILE = "proposal.json";

/** What a proposal means to close in one task, with the probes that accepting keeps. */
export const CLAIMS_FILE = "claims.json";

/** Holds a proposal's record, its `files/` and its `base/`. */
export function homeOf(workspace: Workspace, id: string): string {
  return path.join(workspace.stateFolder("proposals"), id);
}

/** A member's files as they were proposed, before any edit of the diff that it shares. */
export const PROPOSED_FOLDER = "proposed";

/** Where a member has its own `files/`, `base/`, proposed files and claims, below the proposal's home. */
export function memberFolder(index: number): string {
  return `members/${index}`;
}

/** Holds a journal for each proposal whose tasks and probes are being replaced together. */
export function sharedJournalsOf(workspace: Workspace): string {
  return homeOf(workspace, ".together");
}
