// Starting an edit as a proposal, validating a proposal as it was edited, and sending a comment back to its proposer.
import type { Proposal } from "../../core/review/proposals/proposal";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { typedModel } from "../../core/use-cases/policies";
import * as lifecycle from "../../core/use-cases/validate-proposals";
import type { App } from "../app";
import { chooseModel, storedPolicy } from "../models/pick";
import { modelAccess, savedModel } from "../models/saved";
import { pickTask } from "../tasks/pick";
import { answered, askText, required } from "../ui/ask";
import { execute } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { notify, type Offers } from "../ui/notify";
import { withProgress } from "../ui/progress";
import { showProposal } from "./open";
import { asEdited, pickProposals } from "./pick";
import { nameOfProposal } from "./proposal-rows";
import type { ProjectProposal } from "./tabs";

async function contextFor(
  app: App,
  { project, proposal }: ProjectProposal,
): Promise<ProposerContext> {
  const stored = lifecycle.policyRunBy(proposal);
  const policy = stored === undefined ? undefined : await storedPolicy(app, stored);
  return {
    runtime: await project.runtime(),
    access: await modelAccess(app.context),
    policy: policy?.origin === "user" ? policy : undefined,
  };
}

function announce(proposal: Proposal): void {
  const { status, summary, folder, validation } = proposal;
  const isReady = status === "ready";
  const level = isReady && !validation?.cautions.length ? "info" : "warning";
  const offers: Offers = isReady
    ? { Accept: () => execute("acceptProposal", folder) }
    : { Review: () => execute("reviewProposal", folder) };
  notify(level, `${nameOfProposal(proposal)}: ${status}. ${summary}`, offers);
}

export async function proposeEdit(app: App, ...args: unknown[]): Promise<void> {
  const { project, task } = await pickTask(app, args, "Edit as a Proposal");
  await saveFilesIn([task.folder]);
  const proposal = await lifecycle.proposeEdit(await project.workspace(), task.folder);
  project.changed(proposal.folder);
  await showProposal(app, { project, proposal });
}

export async function validateProposal(app: App, ...args: unknown[]): Promise<void> {
  for (const picked of await pickProposals(app, args, "Validate a Proposal")) {
    const located = await asEdited(picked);
    const { project, proposal } = located;
    const context = {
      ...(await contextFor(app, located)),
      fallbackModel: typedModel(savedModel(app.context)),
    };
    const validated = await withProgress(`Validating ${nameOfProposal(proposal)}`, (operation) =>
      lifecycle.validateProposal(context, proposal.id, operation),
    );
    project.changed(proposal.folder);
    announce(validated);
  }
}

export async function reviseProposal(app: App, ...args: unknown[]): Promise<void> {
  const [picked] = await pickProposals(app, args.slice(0, 1), "Revise a Proposal");
  const located = await asEdited(answered(picked));
  const { project, proposal } = located;
  const title = `Revise ${nameOfProposal(proposal)}`;
  const workspace = await project.workspace();
  const model = answered(await chooseModel(app, workspace, title));
  const context = { ...(await contextFor(app, located)), model };
  const comment = await askText({
    title,
    prompt: "What should change? The answer is a new proposal, so your edits to this one are kept.",
    validateInput: required("a comment"),
  });
  const revised = await withProgress(`Revising ${nameOfProposal(proposal)}`, (operation) =>
    lifecycle.reviseProposal(context, { id: proposal.id, comment }, operation),
  );
  project.changed(proposal.folder, revised.folder);
  await showProposal(app, { project, proposal: revised });
  announce(revised);
}
