// Validating a proposal as it was edited, and sending a comment back to its proposer.
import { modelInSettings } from "../../core/evolve/proposer";
import { PROPOSERS } from "../../core/proposers";
import type { Proposal } from "../../core/review/proposals/proposal";
import * as lifecycle from "../../core/review/proposals/validate";
import { typedModel } from "../../core/use-cases/policies";
import type { App } from "../app";
import { chooseModel, storedPolicy } from "../models/pick";
import { modelAccess, savedModel } from "../models/saved";
import { requireTrust } from "../projects/project";
import { answered, askText, required } from "../ui/ask";
import { commandOffer } from "../ui/commands";
import { notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { showProposal } from "./open";
import { asEdited, pickProposals } from "./pick";
import { nameOfProposal } from "./proposal-rows";
import type { Located } from "./tabs";

async function contextFor(
  app: App,
  { project, proposal }: Located,
): Promise<lifecycle.ProposerContext> {
  const { before, after } = proposal.validation ?? {};
  const runtime = await project.runtime();
  const measured = after ?? before;
  const policy = measured && (await storedPolicy(app, measured.policy));
  return {
    runtime,
    // Evolution's rubrics are judged by a model.
    model: modelInSettings(runtime.workspace) ? undefined : typedModel(savedModel(app.context)),
    access: await modelAccess(app.context),
    policy: policy?.origin === "user" ? policy : undefined,
  };
}

function announce(proposal: Proposal): void {
  const { status, summary, folder, validation } = proposal;
  const isReady = status === "ready";
  const level = isReady && !validation?.cautions.length ? "info" : "warning";
  const offers: Offers = isReady
    ? { Accept: commandOffer("envwright.acceptProposal", folder) }
    : { Review: commandOffer("envwright.reviewProposal", folder) };
  notify(level, `${nameOfProposal(proposal)}: ${status}. ${summary}`, offers);
}

export async function validateProposal(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  for (const picked of await pickProposals(app, args, "Validate a Proposal")) {
    const located = await asEdited(picked);
    const { project, proposal } = located;
    const context = await contextFor(app, located);
    const validated = await withProgress(`Validating ${nameOfProposal(proposal)}`, (operation) =>
      lifecycle.validateProposal(PROPOSERS, context, proposal.id, operation),
    );
    project.changed(proposal.folder);
    announce(validated);
  }
}

export async function reviseProposal(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  const [picked] = await pickProposals(app, args.slice(0, 1), "Revise a Proposal");
  const located = await asEdited(answered(picked));
  const { project, proposal } = located;
  const title = `Revise ${nameOfProposal(proposal)}`;
  const workspace = await project.workspace();
  const model = answered(await chooseModel(app, workspace, title));
  const comment = await askText({
    title,
    prompt: "What should change? The answer is a new proposal, so your edits to this one are kept.",
    validateInput: required("a comment"),
  });
  const context = { ...(await contextFor(app, located)), model };
  const revised = await withProgress(`Revising ${nameOfProposal(proposal)}`, (operation) =>
    lifecycle.reviseProposal(PROPOSERS, context, { id: proposal.id, comment }, operation),
  );
  project.changed(proposal.folder, revised.folder);
  await project.current("proposals");
  await showProposal(app, { project, proposal: revised });
  announce(revised);
}
