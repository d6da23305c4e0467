// The commands that open pages.
import * as vscode from "vscode";
import { isTable } from "../../core/use-cases/common";
import type { App } from "../app";
import type { Project } from "../projects/project";
import { pickProposals } from "../review/pick";
import { chooseRollout } from "../runs/pick";
import { pickTask, placeInFront } from "../tasks/pick";
import { answered } from "../ui/ask";
import { uriOf, urisOf } from "../ui/commands";
import { batchPage } from "./batch";
import { coevolutionPage } from "./coevolution";
import { comparePage } from "./compare";
import { frontierPage } from "./frontier";
import type { PageKind } from "./kind";
import { lineagePage } from "./lineage";
import type { PageName } from "./names";
import { pageInFront, showPage } from "./panels";
import { reviewPage } from "./review";
import { rolloutAddress } from "./rollout";
import { taskPage } from "./task";
import { trajectoryPage } from "./trajectory";

export const KINDS: Record<PageName, PageKind> = {
  task: taskPage,
  batch: batchPage,
  trajectory: trajectoryPage,
  compare: comparePage,
  frontier: frontierPage,
  review: reviewPage,
  lineage: lineagePage,
  coevolution: coevolutionPage,
};

async function pickProject({ projects }: App, subject: unknown): Promise<Project> {
  const uri = uriOf(subject);
  return uri ? projects.of(uri) : await projects.pick();
}

export async function openTask(app: App, subject?: unknown, options?: unknown): Promise<void> {
  // With one task's page in front, the user is after another's. An empty argument asks which.
  const args = subject || pageInFront("task") ? [subject] : [];
  const { task } = await pickTask(app, args, "Open a Task's Page");
  const preserveFocus = isTable(options) && options.preserveFocus === true;
  showPage(app, taskPage, task.folder, { reuse: true, preserveFocus });
}

/** A second argument names the folder of an earlier delivery to compare with. */
export async function openBatch(app: App, subject?: unknown, compared?: unknown): Promise<void> {
  const project = await pickProject(app, subject);
  const { root } = project;
  // The Review view's title passes the bundle or proposal in focus, which is no batch.
  const isRow = isTable(subject) && "kind" in subject;
  const isBatch = !isRow || subject.kind === "folder";
  const folder = (isBatch && uriOf(subject)?.fsPath) || root;
  const earlier = typeof compared === "string" ? compared : undefined;
  showPage(app, batchPage, { root, folder, earlier }, { reuse: true });
}

export async function openTrajectory(app: App, subject?: unknown, step?: unknown): Promise<void> {
  const target = uriOf(subject)?.fsPath ?? (await chooseRollout(app.projects, "Open a Trajectory"));
  const session = showPage(app, trajectoryPage, await rolloutAddress(target));
  if (typeof step === "number") session.revealStep(step);
}

export async function compareTrajectories(app: App, ...args: unknown[]): Promise<void> {
  const inFront = args.length ? undefined : pageInFront("trajectory");
  const [first = inFront, second = uriOf(args[1])] = urisOf(args);
  const left = first?.fsPath ?? (await chooseRollout(app.projects, "Compare a Trajectory"));
  const right =
    second?.fsPath ?? (await chooseRollout(app.projects, "Compare It With", { beside: left }));
  showPage(app, comparePage, {
    left: await rolloutAddress(left),
    right: await rolloutAddress(right),
  });
}

/** A second argument names a file of pass rates to plan from. */
export async function openFrontier(app: App, subject?: unknown, rates?: unknown): Promise<void> {
  const { root } = await pickProject(app, subject);
  showPage(app, frontierPage, { root, ratesFile: typeof rates === "string" ? rates : undefined });
}

export async function openProposal(app: App, subject?: unknown): Promise<void> {
  const [picked] = await pickProposals(app, [subject], "Open a Proposal's Page");
  const { project, proposal } = answered(picked);
  const placement = { viewColumn: vscode.ViewColumn.Two, preserveFocus: true, reuse: true };
  showPage(app, reviewPage, { root: project.root, id: proposal.id }, placement);
}

export async function openLineage(app: App, given?: unknown): Promise<void> {
  const inFront = placeInFront();
  const isInTask = inFront && app.projects.find(inFront)?.catalog.tasks.holding(inFront.fsPath);
  const subject = given ?? (isInTask ? inFront : undefined);
  const { root } = await pickProject(app, subject);
  showPage(app, lineagePage, { root, folder: uriOf(subject)?.fsPath }, { reuse: true });
}

export async function openCoevolution(app: App, subject?: unknown): Promise<void> {
  showPage(app, coevolutionPage, (await pickProject(app, subject)).root);
}
