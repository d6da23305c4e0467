// Accepting and rejecting proposals, and taking that back.
import path from "node:path";
import * as vscode from "vscode";
import { addRubric, RUBRICS_FILE } from "../../core/evolve/rubrics";
import { EVOLVE } from "../../core/evolve/sequence";
import * as lifecycle from "../../core/review/proposals/decide";
import type { Proposal } from "../../core/review/proposals/proposal";
import { exists, plural } from "../../core/use-cases/common";
import type { App } from "../app";
import { requireTrust } from "../projects/project";
import { freeNameIn } from "../tasks/names";
import { askText } from "../ui/ask";
import { commandOffer, setContext } from "../ui/commands";
import { saveFilesIn } from "../ui/documents";
import { inBackground, openAt } from "../ui/failures";
import { confirm, notify, type Offers } from "../ui/notify";
import { asEdited, pickProposals } from "./pick";
import { nameOfProposal } from "./proposal-rows";
import type { Located } from "./tabs";

function nameOfAll(all: Located[]): string {
  const [only, second] = all;
  return only && !second ? nameOfProposal(only.proposal) : plural(all.length, "proposal");
}

function announce(app: App, message: string, decided: Located[], more: Offers = {}): void {
  const uris = decided.map(({ proposal }) => vscode.Uri.file(proposal.folder));
  app.reviewView.lastDecided = uris;
  const Undo = (): unknown =>
    vscode.commands.executeCommand("envwright.undoProposal", uris[0], uris);
  notify("info", message, { Undo, ...more });
}

function refuse(proposal: Proposal): void {
  const { status, summary, folder } = proposal;
  const remedy =
    status === "failed" ? "Edit it and validate again, or reject it." : "Validate it first.";
  const state = status === "draft" ? "a draft" : status;
  notify("warning", `Not accepted: ${nameOfProposal(proposal)} is ${state}. ${summary} ${remedy}`, {
    Validate: commandOffer("envwright.validateProposal", folder),
  });
}

/** Its own target, unless something has appeared there. */
async function freeTarget({ project, proposal }: Located): Promise<string> {
  const wanted = path.resolve(project.root, proposal.target);
  if (!(await exists(wanted))) return wanted;
  const home = path.dirname(wanted);
  const name = await askText({
    title: "Accept Under Another Name",
    prompt: `${proposal.target} has appeared meanwhile, and is never overwritten.`,
    value: `${nameOfProposal(proposal)}-2`,
    validateInput: freeNameIn(home),
  });
  return path.join(home, name);
}

async function acceptOne(located: Located): Promise<Located | undefined> {
  const { project, proposal } = located;
  lifecycle.requireUndecided(proposal);
  if (proposal.status !== "ready") {
    refuse(proposal);
    return undefined;
  }
  const cautions = proposal.validation?.cautions.map(({ message }) => message) ?? [];
  const question = `Accept ${nameOfProposal(proposal)} despite ${cautions.length > 1 ? "these" : "this"}?`;
  if (cautions.length && !(await confirm(question, cautions.join("\n"), "Accept")))
    return undefined;
  const options = { force: cautions.length > 0, target: await freeTarget(located) };
  const accepted = await lifecycle.acceptProposal(await project.workspace(), proposal.id, options);
  project.changed(options.target, proposal.folder);
  return { project, proposal: accepted };
}

export async function acceptProposal(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  const accepted: Located[] = [];
  try {
    for (const picked of await pickProposals(app, args, "Accept a Proposal")) {
      const done = await acceptOne(await asEdited(picked));
      if (done) accepted.push(done);
    }
  } finally {
    const [only, second] = accepted;
    if (only) {
      announce(
        app,
        `Accepted ${second ? nameOfAll(accepted) : `as ${only.proposal.target}`}.`,
        accepted,
      );
      setContext("envwright.hasAccepted", true);
    }
  }
}

export async function rejectProposal(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  const picked = await pickProposals(app, args, "Reject a Proposal");
  const reason = await askText({
    title: `Reject ${nameOfAll(picked)}`,
    prompt: "Why? The reason is kept with the decision.",
  });
  for (const { project, proposal } of picked) {
    await lifecycle.rejectProposal(await project.workspace(), proposal.id, reason);
    project.changed(proposal.folder);
  }
  const evolved = picked.find(({ proposal }) => proposal.proposer === EVOLVE);
  const offers: Offers =
    evolved && reason
      ? { "Make It a Rubric": () => inBackground(keepAsRubric(evolved, reason)) }
      : {};
  announce(app, `Rejected ${nameOfAll(picked)}.`, picked, offers);
}

async function keepAsRubric({ project }: Located, reason: string): Promise<void> {
  const file = path.join(project.root, RUBRICS_FILE);
  await saveFilesIn([file]);
  await addRubric(await project.workspace(), reason);
  await openAt(file);
}

export async function undoProposal(app: App, ...args: unknown[]): Promise<void> {
  requireTrust();
  const picked = await pickProposals(app, args, "Undo a Decision", "decided");
  // A child goes before the parent that it builds on.
  for (const { project, proposal } of picked.toReversed()) {
    const target = path.resolve(project.root, proposal.target);
    await saveFilesIn([target]);
    await lifecycle.undoDecision(await project.workspace(), proposal.id);
    project.changed(target, proposal.folder);
  }
  notify("info", `Back in the queue: ${nameOfAll(picked)}.`);
}
