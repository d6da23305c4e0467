import * as vscode from "vscode";
import { filesToWrite } from "../../core/use-cases/proposals";
import type { App } from "../app";
import { detailOf, execute, uriOf } from "../ui/commands";
import { notify } from "../ui/notify";
import { joinFacts } from "../ui/tree";
import { showFolderDiff } from "./diff";
import { noProposal, pickProposals } from "./pick";
import { nameOfProposal } from "./proposal-rows";
import {
  allProposals,
  finishedDiffs,
  type ProjectProposal,
  proposalAt,
  proposalIn,
  proposalInFront,
} from "./tabs";

const { executeCommand } = vscode.commands;

const READ_ONLY = "decided, read-only";

async function showDiff(
  { projects }: App,
  located: ProjectProposal,
  first?: string,
): Promise<void> {
  const { proposal } = located;
  const earlier = finishedDiffs(projects);
  await executeCommand("workbench.action.focusFirstEditorGroup");
  const isFinal = !!proposal.decision;
  const title = joinFacts(nameOfProposal(proposal), proposal.id, isFinal && READ_ONLY);
  const folders = { before: proposal.baseFolder, after: proposal.folder };
  if (
    !(await showFolderDiff(title, folders, {
      always: await filesToWrite(proposal),
      first,
      isFinal,
    }))
  )
    notify("info", `No file of ${nameOfProposal(proposal)} differs from its parent's.`);
  // Fifty proposals must not leave fifty tabs.
  const outdated = finishedDiffs(projects).filter((tab) => earlier.includes(tab) && !tab.isActive);
  await vscode.window.tabGroups.close(outdated, true);
}

/**
 * An edit of a decided proposal would reach no task. So its diff is opened anew without the right to
 * edit, and with that right after an undo. Tells whether this has taken the focus.
 */
export async function settleDiffs(app: App): Promise<boolean> {
  await app.projects.current("proposals");
  const outdated = finishedDiffs(app.projects).flatMap((tab) => {
    const located = proposalIn(app.projects, tab);
    const isRight = !!located?.proposal.decision === tab.label.includes(READ_ONLY);
    return located && !isRight ? { tab, located } : [];
  });
  const inSight = outdated.find(({ tab }) => tab.isActive);
  if (inSight) await showDiff(app, inSight.located);
  const left = finishedDiffs(app.projects).filter((tab) => outdated.some((one) => one.tab === tab));
  await vscode.window.tabGroups.close(left, true);
  return !!inSight;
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
