// Proves a repair again after a person has edited its diff, and sends comments to the model.
import { rename } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError, toFailure } from "../errors/errors";
import { readJson } from "../files/files";
import { inParallel } from "../propose/run";
import { modelFor, openWriter } from "../propose/writer";
import { Diff } from "../review/proposals/carry";
import { CLAIMS_FILE, homeOf, memberFolder, PROPOSED_FOLDER } from "../review/proposals/folders";
import type { Judgement, Member, Proposal } from "../review/proposals/proposal";
import { areSame, contentsOf } from "../review/proposals/status";
import { createProposal } from "../review/proposals/store";
import type { Proposer, ProposerContext, Validation } from "../review/proposals/validate";
import { loadTask } from "../task/task";
import { onlyEvents, type Operation } from "../util/operation";
import { Bench, discard } from "./bench";
import { type StoredClaims, storedClaimsSchema } from "./claims";
import { repairDetailsOf } from "./details";
import { FIXERS } from "./fixers";
import { outcomeOf } from "./outcome";
import { prove, throwIfFatal, verifyOrThrow } from "./proof/proof";
import { proposalFor, provenMember, sharedJudgement } from "./share";
import { Workpiece } from "./workpiece";

function claimsIn(folder: string): Promise<StoredClaims> {
  return readJson(path.join(folder, CLAIMS_FILE), storedClaimsSchema);
}

/** `own` holds the repaired `files/` and their claims. */
async function proveFolder(
  bench: Bench,
  folder: string,
  own: string,
  operation: Operation,
): Promise<Judgement> {
  const [task, claims] = [await loadTask(folder), await claimsIn(own)];
  const verification = await verifyOrThrow(bench, folder, operation);
  const repair = { task, verification, folder: path.join(own, "files"), claims };
  return (await prove(bench, repair, operation)).judgement;
}

async function proveShared(
  bench: Bench,
  { id, folder }: Proposal,
  members: Member[],
  operation: Operation,
): Promise<Validation> {
  const { workspace, runtime } = bench;
  const shown = path.join(homeOf(workspace, id), memberFolder(0), PROPOSED_FOLDER);
  // From a copy, so that every task gets the same edit though a person goes on editing.
  const edit = await Diff.between(shown, await bench.copy(folder, "files"));
  const cautions: Judgement["cautions"] = [];
  let done = 0;
  const proveMember = async (
    member: Member,
    own: string,
  ): Promise<Pick<Judgement, "blockers" | "proof">> => {
    const refuse = (message: string): Pick<Judgement, "blockers"> => ({
      blockers: [{ code: "left-out", message }],
    });
    const task = workspace.resolve(member.path);
    if (!areSame(await contentsOf(task), member))
      return refuse("It has changed since this was written, or is gone.");
    const copy = await bench.copy(path.join(own, PROPOSED_FOLDER), "files");
    try {
      const unfit = await edit.applyTo(copy);
      if (unfit) return refuse(`The edit of the diff does not fit its ${unfit}.`);
      await discard(path.join(own, "files"));
      await rename(copy, path.join(own, "files"));
      const judgement = await proveFolder(bench, task, own, onlyEvents(operation, "log", "note"));
      if (!judgement.blockers.length) cautions.push(...judgement.cautions);
      return judgement;
    } catch (error) {
      throwIfFatal(error, operation);
      return refuse(toFailure(error).message);
    } finally {
      await bench.discardCopy(copy);
    }
  };
  const proven = await inParallel(runtime.jobs, [...members.entries()], async ([index, member]) => {
    operation.signal.throwIfAborted();
    operation.report({
      type: "progress",
      done,
      total: members.length,
      message: `Proving ${member.path}`,
    });
    const own = path.join(homeOf(workspace, id), memberFolder(index));
    const result = await provenMember(
      member,
      await proveMember(member, own),
      path.join(own, "files"),
    );
    done++;
    return result;
  });
  return { ...sharedJudgement(proven, cautions), members: proven };
}

async function revise(
  context: ProposerContext,
  proposal: Proposal,
  comment: string,
  operation: Operation,
): Promise<Proposal> {
  const { runtime } = context;
  const { workspace } = runtime;
  if (proposal.members) {
    const message = "A repair that several tasks share takes no comments.";
    throw new EnvwrightError("cannot-revise", message, "Edit its diff yourself, then validate it.");
  }
  const writer = await openWriter(context, workspace.settings.forge.model);
  return Bench.use({ runtime, writer }, async (bench) => {
    const task = await loadTask(proposal.parentFolder);
    if (!areSame(task, await contentsOf(proposal.baseFolder))) {
      const message = `${proposal.target} has changed since this was written.`;
      throw new EnvwrightError("later-edit", message, "Repair the task as it is now.");
    }
    const piece = new Workpiece(
      bench,
      task,
      await verifyOrThrow(bench, task.folder, operation),
      operation,
    );
    const steps = FIXERS.filter(({ needsModel }) => needsModel);
    const start = {
      ...piece.untouched,
      folder: proposal.folder,
      claims: await claimsIn(homeOf(workspace, proposal.id)),
    };
    const draft = await piece.apply(start, steps, undefined, comment);
    const { judgement, ...outcome } = await outcomeOf(piece, draft, steps);
    if (!judgement) {
      const why = [...piece.reasons.values()].join(" ");
      throw new EnvwrightError(
        "not-revised",
        `The model changed nothing. ${why}`.trim(),
        "Comment again, or edit the files yourself.",
      );
    }
    const { hash, filesHash } = task;
    const repaired = {
      ...outcome,
      judgement,
      hash,
      filesHash,
      task: task.folder,
      files: draft.folder,
    };
    const fresh = await proposalFor(bench, [repaired], repairDetailsOf(proposal)?.request ?? "");
    const reasons = [...proposal.reasons, `A reviewer asked: ${comment}`, ...fresh.reasons];
    return createProposal(workspace, { ...fresh, reasons });
  });
}

export const repairProposer: Proposer = {
  async validate(context, proposal, operation) {
    const { runtime } = context;
    const writer = modelFor(context) && (await openWriter(context));
    return Bench.use({ runtime, writer }, (bench) =>
      proposal.members
        ? proveShared(bench, proposal, proposal.members, operation)
        : proveFolder(
            bench,
            proposal.parentFolder,
            homeOf(runtime.workspace, proposal.id),
            operation,
          ),
    );
  },
  revise,
};
