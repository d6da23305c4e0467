import path from "node:path";
import type { Runtime } from "../../environment/runtime";
import { isInside } from "../../files/files";
import type { Objection, Proposal } from "../../review/proposals/proposal";
import { createProposal, type NewProposal } from "../../review/proposals/store";
import { loadTask, type Task } from "../../task/task";
import type { Operation } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";
import { Worklog } from "../ask";
import { ruleJudgement } from "../judge/judge";
import type { Watcher } from "../run";
import type { Writer } from "../writer";
import { canaryOf, FROM_BENCHMARK } from "./canary";
import { type Candidate, type Revision, Rewriter, withScratch } from "./rewrite";

/** A task to write a child from. It may be a proposal that still waits. */
export interface Parent {
  /** Its `name` is the one that it has, or will have, in the workspace. */
  task: Task;
  /** Where it lies, or will lie. */
  place: string;
  proposal?: string;
}

/** `place` is given where the task's files lie elsewhere, as a proposal's do. */
export async function loadParent(
  folder: string,
  place = folder,
  proposal?: string,
): Promise<Parent> {
  return { task: { ...(await loadTask(folder)), name: path.basename(place) }, place, proposal };
}

export function parentOf(
  workspace: Workspace,
  { parent, parentFolder }: Proposal,
): Promise<Parent> {
  return loadParent(parentFolder, workspace.resolve(parent.path), parent.proposal);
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
  candidate?: Candidate;
  /** Why it failed, where that is more than the candidate's own judgement says. */
  blockers?: Objection[];
}

export async function proposeChild(
  workspace: Workspace,
  { parent, change, candidate, blockers, reasons, ...fields }: ChildProposal,
): Promise<Proposal> {
  const { task } = candidate ?? parent;
  const judgement = blockers
    ? { ...(candidate?.judgement ?? ruleJudgement("rewrite", "", blockers)), blockers }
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

/** What all the rewrites of a run share. */
export interface RewriteContext extends Watcher {
  runtime: Runtime;
  writer: Writer;
  operation: Operation;
}

export interface RewriteRequest {
  parent: Parent;
  revision?: Revision;
}

interface RewriteWork extends RewriteRequest, Pick<ChildProposal, "proposer" | "details"> {
  /** Names the proposal where no reply gave a child. */
  change: string;
  reasons: (best?: Candidate) => string[];
  /** Gives the proposal's `blockers`. */
  write: (rewriter: Rewriter) => Promise<Objection[] | undefined>;
}

/** Ends in a proposal of the best child. After an interruption it is saved too: it is paid for. */
export function proposeRewrite(
  { runtime, writer, operation, onProposal }: RewriteContext,
  { revision, change, reasons, write, ...fields }: RewriteWork,
): Promise<Proposal> {
  const asked = revision
    ? [`A revision of ${revision.proposal}, which was asked for with: ${revision.comment}`]
    : [];
  return withScratch(async (scratch) => {
    const log = new Worklog(writer, operation);
    const rewriter = new Rewriter(log, scratch, fields.parent.task, revision);
    const save = async (blockers?: Objection[]): Promise<Proposal> => {
      const candidate = rewriter.best;
      const proposal = await proposeChild(runtime.workspace, {
        ...fields,
        ...log.record,
        change: candidate?.change ?? change,
        reasons: [...reasons(candidate), ...asked],
        candidate,
        blockers,
      });
      onProposal?.(proposal);
      return proposal;
    };
    return write(rewriter).then(save, async (error: unknown) => {
      if (rewriter.best) await save();
      throw error;
    });
  });
}
