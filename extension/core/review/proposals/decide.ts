import { readdir, realpath, rm } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import { createFolder, exists, isInside } from "../../files/files";
import { copyTree, hashFolder } from "../../files/tree";
import type { Workspace } from "../../workspace/workspace";
import { TASK_FILE } from "../../task/config";
import { eventNow } from "./event";
import type { Proposal, ProposalStatus } from "./proposal";
import { contentsOf } from "./status";
import { changeProposal, listProposals, readParentProposal } from "./store";

const VALIDATE = 'Validate it with "envwright proposals validate ID".';
const UNDO = 'To take that back, use "envwright proposals undo ID".';
const NEXT_STEPS: Record<Exclude<ProposalStatus, "ready">, string> = {
  draft: VALIDATE,
  stale: VALIDATE,
  failed: 'Edit its files and run "envwright proposals validate ID", or reject it.',
  accepted: UNDO,
  rejected: UNDO,
};

function refuseStatus({ id, status, summary }: Proposal): void {
  if (status === "ready") return;
  throw new EnvwrightError(
    `proposal-${status}`,
    `Proposal ${id} is ${status === "draft" ? "a draft" : status}. ${summary}`,
    NEXT_STEPS[status].replace("ID", id),
  );
}

export function requireUndecided(proposal: Proposal): void {
  if (proposal.decision) refuseStatus(proposal);
}

/** proposal.json may come from someone else, so its target is checked, links included. */
async function placeOf(workspace: Workspace, target: string): Promise<string> {
  const folder = workspace.resolve(target);
  const root = await realpath(workspace.root);
  let above = path.dirname(folder);
  while (!(await exists(above))) above = path.dirname(above);
  const real = path.join(await realpath(above), path.relative(above, folder));
  const parts = path.relative(root, real).split(path.sep);
  const isPlain = parts.every((part) => part && !part.startsWith("."));
  if (!isInside(root, real) || !isPlain)
    throw badTarget(target, "is not a plain folder inside the workspace");
  for (let depth = 0; depth < parts.length; depth++) {
    const taskFile = path.join(root, ...parts.slice(0, depth), TASK_FILE);
    if (await exists(taskFile)) throw badTarget(target, "lies inside a task");
  }
  return folder;
}

function badTarget(target: string, fault: string): EnvwrightError {
  return new EnvwrightError(
    "bad-target",
    `The target ${target} ${fault}.`,
    "Name another with --as PATH.",
  );
}

export interface AcceptOptions {
  /** Accept despite cautions. */
  force?: boolean;
  /** In place of the proposal's own. */
  target?: string;
}

/** Creates the target whole or not at all, from exactly the files that were validated. */
export function acceptProposal(
  workspace: Workspace,
  id: string,
  options: AcceptOptions = {},
): Promise<Proposal> {
  return changeProposal(workspace, id, async (proposal, save) => {
    refuseStatus(proposal);
    const above = await readParentProposal(workspace, proposal);
    if (above && above.status !== "accepted") {
      throw new EnvwrightError(
        "parent-waits",
        `Proposal ${proposal.id} builds on ${above.id}, which still waits for review.`,
        `Accept ${above.id} first.`,
      );
    }
    const cautions = proposal.validation?.cautions ?? [];
    if (cautions.length && !options.force) {
      throw new EnvwrightError(
        "proposal-has-cautions",
        `Proposal ${proposal.id} needs a second look. ${cautions.map(({ message }) => message).join(" ")}`,
        "To accept it knowingly, add --force.",
      );
    }
    const target = workspace.relative(options.target ?? proposal.target);
    const folder = await placeOf(workspace, target);
    // An accept that was killed after the copy has left exactly the validated files.
    const isThere = await exists(folder);
    const found = isThere ? await hashFolder(folder).catch(() => "") : undefined;
    if (isThere && found !== proposal.validation?.filesHash) {
      throw new EnvwrightError(
        "already-exists",
        `The target ${target} has appeared meanwhile. Nothing was overwritten.`,
        "Move that folder away, or name another with --as PATH.",
      );
    }
    const event = await eventNow(workspace, "accepted");
    const fill = async (draft: string): Promise<void> => {
      await copyTree(proposal.folder, draft);
      if ((await hashFolder(draft)) === proposal.validation?.filesHash) return;
      refuseStatus({ ...proposal, status: "stale", summary: "Its files were edited just now." });
    };
    if (!isThere) await createFolder(folder, fill);
    try {
      const decision = { ...event, forced: cautions.length > 0 };
      await save({ target, decision, history: [...proposal.history, event] });
    } catch (error) {
      if (!isThere) await rm(folder, { recursive: true, force: true });
      throw error;
    }
  });
}

export function rejectProposal(
  workspace: Workspace,
  id: string,
  reason?: string,
): Promise<Proposal> {
  return changeProposal(workspace, id, async (proposal, save) => {
    requireUndecided(proposal);
    const event = await eventNow(workspace, "rejected", reason);
    await save({ decision: event, history: [...proposal.history, event] });
  });
}

/** Puts a decided proposal back in the queue. An accepted folder goes only if nobody edited it. */
export function undoDecision(workspace: Workspace, id: string): Promise<Proposal> {
  return changeProposal(workspace, id, async (proposal, save) => {
    if (!proposal.decision) {
      throw new EnvwrightError(
        "nothing-to-undo",
        `Proposal ${proposal.id} has been neither accepted nor rejected.`,
        'See "envwright proposals list".',
      );
    }
    if (proposal.status === "accepted") await removeAccepted(workspace, proposal);
    const event = await eventNow(workspace, "undone");
    await save({ decision: undefined, history: [...proposal.history, event] });
  });
}

async function removeAccepted(workspace: Workspace, proposal: Proposal): Promise<void> {
  const { target, validation } = proposal;
  if (!(await exists(workspace.resolve(target)))) return;
  const child = (await listProposals(workspace)).proposals.find(
    ({ parent, status }) => parent.proposal === proposal.id && status === "accepted",
  );
  if (child) {
    throw new EnvwrightError(
      "child-accepted",
      `${child.target} builds on ${target}, and was accepted too.`,
      `Undo ${child.id} first.`,
    );
  }
  const folder = await placeOf(workspace, target);
  // The hash leaves these two out, but they would be someone's work all the same.
  const hasState = (await readdir(folder)).some((name) => [".git", ".envwright"].includes(name));
  const { hash } = await contentsOf(folder);
  if (hasState || !hash || hash !== validation?.filesHash) {
    throw new EnvwrightError(
      "edited-since-accepted",
      `${target} was edited after it was accepted, and undoing would lose that work.`,
      "Move or delete the folder yourself, then undo again.",
    );
  }
  if ((await contentsOf(proposal.folder)).hash !== hash) {
    throw new EnvwrightError(
      "edited-since-accepted",
      `The proposal's own files have changed, so ${target} is the only copy of what was accepted.`,
      "Move or delete the folder yourself, then undo again.",
    );
  }
  await rm(folder, { recursive: true });
}
