import path from "node:path";
import { isInside } from "../../files/files";
import type { Objection, Proposal } from "../../review/proposals/proposal";
import { createProposal, type NewProposal } from "../../review/proposals/store";
import { loadTask, type Task } from "../../task/task";
import type { Workspace } from "../../workspace/workspace";
import { canaryOf, FROM_BENCHMARK } from "./canary";
import { type Candidate, refusal } from "./rewrite";

/** A task to write a child from. It may be a proposal that still waits. */
export interface Parent {
  /** Its `name` is the one that it has, or will have, in the workspace. */
  task: Task;
  /** Where it lies, or will lie. */
  place: string;
  proposal?: string;
}

export async function loadParent(folder: string): Promise<Parent> {
  return { task: await loadTask(folder), place: folder };
}

export async function parentOf(
  workspace: Workspace,
  { parent, parentFolder }: Proposal,
): Promise<Parent> {
  const task = { ...(await loadTask(parentFolder)), name: path.basename(parent.path) };
  return { task, place: workspace.resolve(parent.path), proposal: parent.proposal };
}

/** Beside the parent, unless that lies outside the workspace. */
function placeForChild(workspace: Workspace, { place }: Parent, name: string): string {
  const beside = path.dirname(place);
  return path.join(isInside(workspace.root, beside) ? beside : workspace.resolve("tasks"), name);
}

export interface ChildProposal extends Pick<
  NewProposal,
  "proposer" | "reasons" | "details" | "author" | "tokens" | "attempts"
> {
  parent: Parent;
  /** Such as "increase-depth". */
  change: string;
  /** Unset where no reply gave a child. The proposal then holds the parent's files. */
  candidate?: Omit<Candidate, "stamp">;
  /** Why it failed, where that is more than the candidate's own judgement says. */
  blockers?: Objection[];
}

export async function proposeChild(
  workspace: Workspace,
  { parent, change, candidate, blockers, reasons, ...fields }: ChildProposal,
): Promise<Proposal> {
  const { task } = candidate ?? parent;
  const judgement = blockers
    ? { ...(candidate?.judgement ?? refusal(blockers)), blockers }
    : candidate?.judgement;
  const name = candidate ? task.name : `${task.name}-${change}`;
  return createProposal(workspace, {
    ...fields,
    title: `${parent.task.name}: ${change}`,
    reasons: [
      ...reasons,
      ...((await canaryOf(parent.task)) ? [FROM_BENCHMARK] : []),
      ...(candidate?.summary ? [`The model says: ${candidate.summary}`] : []),
    ],
    parent: { folder: parent.place, hash: parent.task.hash, proposal: parent.proposal },
    target: placeForChild(workspace, parent, name),
    files: task.folder,
    base: parent.task.folder,
    judgement,
  });
}
