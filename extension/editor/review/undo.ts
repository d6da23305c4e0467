// Doing something to tasks so that it can be undone, and undoing it.
import path from "node:path";
import * as vscode from "vscode";
import type { ReviewChange } from "../../core/review/change";
import { SETTINGS_FILE } from "../../core/use-cases/common";
import { someOf } from "../../core/use-cases/proposals";
import { REVIEWS_FOLDER, undoChange } from "../../core/use-cases/review";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { inBackground } from "../ui/failures";
import { flash, notify } from "../ui/notify";
import { undoDecisions } from "./decide";
import type { ReviewAction } from "./history";
import { settleDiffs } from "./open";
import { nameOfProposal } from "./proposal-rows";
import { proposalAt } from "./tabs";

export interface Step {
  project: Project;
  folders: string[];
  run: () => Promise<ReviewChange>;
}

/** Runs the steps as one action: all of them or none, with one undo. */
export async function act(app: App, steps: Step[], summary: string): Promise<void> {
  const changes: ReviewAction["changes"] = [];
  const work = async (): Promise<void> => {
    try {
      for (const { project, run } of steps)
        changes.push({ project, change: await project.writing(run) });
    } catch (error) {
      await undoChanges(changes);
      throw error;
    }
  };
  await vscode.window.withProgress({ location: { viewId: "envwright.review" } }, work);
  if (!changes.some(({ change }) => change.edits.length)) {
    flash("There was nothing to change");
    return;
  }
  changes.forEach(reread);
  const folders = new Set(steps.flatMap((step) => step.folders));
  const uris = [...folders].map((folder) => vscode.Uri.file(folder));
  const action = { summary, uris, changes, proposals: [] };
  app.reviewView.history.add(action);
  if (uris.length > 1)
    notify("info", `${summary}.`, { Undo: () => inBackground(undoReview(app, action)) });
  else flash(summary);
}

function reread({ project, change }: ReviewAction["changes"][number]): void {
  const isSetting = change.edits.some(({ subjects }) => subjects.includes(SETTINGS_FILE));
  project.changed(path.join(project.root, isSetting ? SETTINGS_FILE : REVIEWS_FOLDER));
}

/** Gives the names of what was left, since it has changed again. */
async function undoChanges(changes: ReviewAction["changes"]): Promise<string[]> {
  let kept: string[] = [];
  for (const one of changes.toReversed()) {
    const undoing = one.project.writing(() => undoChange(one.change));
    kept = kept.concat((await undoing.finally(() => reread(one))).kept);
  }
  return kept;
}

export async function undoAction(app: App, action: ReviewAction | undefined): Promise<void> {
  if (!action || !app.reviewView.history.take(action)) {
    notify("info", "There is nothing to undo.");
    return;
  }
  const kept = await undoChanges(action.changes).catch((error: unknown) => {
    // Such as a full disk, after which it can be tried again.
    app.reviewView.history.add(action);
    throw error;
  });
  await app.projects.current("proposals");
  const standing = action.proposals.flatMap(({ folder, at }) => {
    const located = proposalAt(app.projects, vscode.Uri.file(folder));
    if (located?.proposal.decision?.at === at) return located ?? [];
    if (located) kept.push(nameOfProposal(located.proposal));
    return [];
  });
  await undoDecisions(app, standing);
  if (!kept.length) flash(`Undone: ${action.summary}`);
  else {
    const [verb, subject] = kept.length > 1 ? ["have", "they are"] : ["has", "it is"];
    const rest = action.uris.length > kept.length ? " The rest is undone." : "";
    const names = someOf(kept) + (kept.length > 3 ? ` (${kept.length} in all)` : "");
    notify("warning", `${names} ${verb} changed again since, so ${subject} not undone.${rest}`);
  }
}

async function undoReview(app: App, action: ReviewAction | undefined): Promise<void> {
  await undoAction(app, action);
  await settleDiffs(app);
}

export function undoLastReview(app: App): Promise<void> {
  return undoReview(app, app.reviewView.history.last);
}
