import * as vscode from "vscode";
import { filesToWrite } from "../../core/use-cases/proposals";
import type { App } from "../app";
import { detailOf, execute, uriOf } from "../ui/commands";
import { notify } from "../ui/notify";
import { showFolderDiff } from "./diff";
import { noProposal, pickProposals } from "./pick";
import { nameOfProposal } from "./proposal-rows";
import {
  allProposals,
  finishedDiffs,
  type ProjectProposal,
  proposalAt,
  proposalInFront,
} from "./tabs";

const { executeCommand } = vscode.commands;

async function showDiff(
  { projects }: App,
  located: ProjectProposal,
  first?: string,
): Promise<void> {
  const { proposal } = located;
  const earlier = finishedDiffs(projects);
  await executeCommand("workbench.action.focusFirstEditorGroup");
  const title = `${nameOfProposal(proposal)} · ${proposal.id}`;
  const folders = { before: proposal.baseFolder, after: proposal.folder };
  if (!(await showFolderDiff(title, folders, { always: await filesToWrite(proposal), first })))
    notify("info", `No file of ${nameOfProposal(proposal)} differs from its parent's.`);
  // Fifty proposals must not leave fifty tabs.
  const outdated = finishedDiffs(projects).filter((tab) => earlier.includes(tab) && !tab.isActive);
  await vscode.window.tabGroups.close(outdated, true);
}

/** The editable diff, with the evidence beside it. */
export async function showProposal(app: App, located: ProjectProposal): Promise<void> {
  await located.project.current("proposals");
  await showDiff(app, located);
  await execute("openProposal", located.proposal.folder);
}

export async function reviewProposal(app: App, ...args: unknown[]): Promise<void> {
  for (const located of await pickProposals(app, args.slice(0, 1), "Review a Proposal"))
    await showProposal(app, located);
}

/** A second argument names the file to put first. */
export async function openProposalDiff(app: App, ...args: unknown[]): Promise<void> {
  for (const located of await pickProposals(app, args.slice(0, 1), "Open a Proposal's Diff"))
    await showDiff(app, located, detailOf(args));
}

/** Leaves the focus in the queue, where the keys decide. */
export async function openFromQueue(app: App, target?: unknown): Promise<void> {
  const uri = uriOf(target);
  if (!uri) return;
  const located = proposalAt(app.projects, uri);
  if (located) await showProposal(app, located);
  else await executeCommand("envwright.openTask", uri, { preserveFocus: true });
  await executeCommand("envwright.review.focus");
}

/** The waiting proposal that follows one, going round at the end. */
export async function nextProposal(app: App, target?: unknown): Promise<void> {
  await app.projects.current("proposals");
  const uri = uriOf(target);
  const current = (uri && proposalAt(app.projects, uri)) ?? proposalInFront(app.projects);
  const all = allProposals(app.projects);
  const place = all.findIndex(({ proposal }) => proposal.folder === current?.proposal.folder);
  const others = [...all.slice(place + 1), ...all.slice(0, Math.max(0, place))];
  const next = others.find(({ proposal }) => !proposal.decision);
  if (!next) throw noProposal(current ? "other waiting" : "waiting");
  await showProposal(app, next);
}
