import type { Runtime } from "../../environment/runtime";
import type { ModelAccess } from "../../model/open";
import { EnvwrightError } from "../../errors/errors";
import type { ModelSpec } from "../../model/spec";
import type { PolicySpec } from "../../policy/spec";
import type { Job } from "../../runs/jobs/jobs";
import type { Operation } from "../../util/operation";
import { hashTask } from "../../task/hash";
import { eventNow, rejectProposal, requireUndecided, wouldOverwrite } from "./decide";
import type { Judgement, Member, Proposal } from "./proposal";
import { contentsOf, laterEdits, unfitParent } from "./status";
import { changeProposal, readProposal } from "./store";

/** What a proposer needs to validate or revise. */
export interface ProposerContext {
  runtime: Runtime;
  access?: ModelAccess;
  /** Chosen for this run, in place of those that the proposal or the settings name. */
  model?: ModelSpec;
  policy?: PolicySpec;
  /** Rollouts to measure with, where the user asked for a number. */
  trials?: number;
  /** Told of each job that measuring has run. */
  onProbed?: (job: Job) => void;
}

/** For a shared proposal, `members` are all of its own, in their order, each with its result. */
export type Validation = Judgement & { members?: Member[] };

export interface Proposer {
  /** Judges `proposal.folder`, and leaves it as it is. Throws where it cannot judge. */
  validate(context: ProposerContext, proposal: Proposal, operation: Operation): Promise<Validation>;
  /** Answers a comment with a new proposal, so that no edit of the old one is lost. */
  revise?(
    context: ProposerContext,
    proposal: Proposal,
    comment: string,
    operation: Operation,
  ): Promise<Proposal>;
}

export type Proposers = ReadonlyMap<string, Proposer>;

function proposerOf(proposers: Proposers, { proposer }: Proposal): Proposer {
  const found = proposers.get(proposer);
  if (found) return found;
  throw new EnvwrightError(
    "unknown-proposer",
    `This proposal comes from "${proposer}", which this Envwright does not have.`,
    "Update Envwright, or reject the proposal.",
  );
}

/** Throws where the parent is gone or unfit, or has edits that the proposal would overwrite. */
async function parentHashOf(proposal: Proposal): Promise<string> {
  // A member that has changed is left out, and stops no other.
  if (proposal.members) return proposal.parent.hash;
  const unfit = unfitParent(proposal);
  if (unfit) {
    throw new EnvwrightError("no-parent", unfit, "Make that one ready first, or reject this one.");
  }
  const { hash } = await contentsOf(proposal.parentFolder);
  if (hash === undefined) {
    const remedy = "Restore the parent, or reject the proposal.";
    throw new EnvwrightError("no-parent", proposal.summary, remedy);
  }
  if (proposal.replaces && (hash !== proposal.parent.hash || (await laterEdits(proposal)))) {
    throw wouldOverwrite(proposal.summary);
  }
  return hash;
}

export async function validateProposal(
  proposers: Proposers,
  context: ProposerContext,
  id: string,
  operation: Operation,
): Promise<Proposal> {
  const { workspace } = context.runtime;
  const proposal = await changeProposal(workspace, id, requireUndecided);
  const proposer = proposerOf(proposers, proposal);
  const parentHash = await parentHashOf(proposal);
  // Hashed before judging, so that an edit during the run leaves the result stale.
  const hashes = await hashTask(proposal.folder);
  const { members, ...judgement } = await proposer.validate(context, proposal, operation);
  operation.signal.throwIfAborted();
  const cautions = [...judgement.cautions];
  if (parentHash !== proposal.parent.hash) {
    const message = `Its parent ${proposal.parent.path} has changed since it was written.`;
    cautions.push({ code: "parent-changed", message });
  }
  return changeProposal(workspace, proposal.id, (current, save) => {
    requireUndecided(current);
    const at = new Date().toISOString();
    return save({
      parent: current.parent,
      ...(members && { members }),
      validation: { ...judgement, cautions, ...hashes, parentHash, at },
    });
  });
}

/** Gives the proposer's answer. Only an answer that is ready replaces the old proposal. */
export async function reviseProposal(
  proposers: Proposers,
  context: ProposerContext,
  { id, comment }: { id: string; comment: string },
  operation: Operation,
): Promise<Proposal> {
  const { workspace } = context.runtime;
  const proposal = await readProposal(workspace, id);
  const proposer = proposerOf(proposers, proposal);
  if (!comment.trim()) {
    throw new EnvwrightError("no-comment", "The comment is empty.", "Say what should change.");
  }
  if (!proposer.revise) {
    throw new EnvwrightError(
      "cannot-revise",
      `${proposal.proposer} takes no comments.`,
      "Edit the proposal's files yourself, then validate it.",
    );
  }
  const commented = await changeProposal(workspace, proposal.id, async (current, save) => {
    requireUndecided(current);
    await save({ history: [...current.history, await eventNow(workspace, "commented", comment)] });
  });
  const revised = await proposer.revise(context, commented, comment.trim(), operation);
  const isOpen = !(await readProposal(workspace, proposal.id)).decision;
  if (revised.status === "ready" && isOpen) {
    await rejectProposal(workspace, proposal.id, `revised as ${revised.id}.`);
  }
  return revised;
}
