// Reading proposals and deciding on them. What needs the proposers themselves is in validate-proposals.ts.
import { addRubric, RUBRICS_FILE } from "../evolve/rubrics";
import { EVOLVE } from "../evolve/sequence";
import { listTree } from "../files/tree";
import { compareFolders, type FileChange, unifiedDiff } from "../review/proposals/changes";
import { rejectProposal as reject, requireUndecided } from "../review/proposals/decide";
import type { Proposal } from "../review/proposals/proposal";
import { readProposal } from "../review/proposals/store";
import type { Workspace } from "../workspace/workspace";

export { hashFolder } from "../files/tree";
export { repairDetailsOf } from "../repair/details";
export { funnelOf } from "../propose/funnel";
export { compareFolders } from "../review/proposals/changes";
export { acceptProposal, undoDecision } from "../review/proposals/decide";
export { someOf } from "../review/proposals/status";
export { listProposals, readProposal } from "../review/proposals/store";

export interface ProposalDiff extends Proposal {
  changes: Pick<FileChange, "path" | "kind">[];
  diff: string;
}

export async function diffProposal(workspace: Workspace, id: string): Promise<ProposalDiff> {
  const proposal = await readProposal(workspace, id);
  const files = await compareFolders(proposal.baseFolder, proposal.folder);
  const changes = files.map(({ path, kind }) => ({ path, kind }));
  return { ...proposal, changes, diff: await unifiedDiff(files) };
}

/** The files that a person who writes a proposal will want to edit, though none differs yet. */
export async function filesToWrite({ author, folder }: Proposal): Promise<string[]> {
  const isCode = /(instruction\.md|Dockerfile|^task\.toml)$|(^|\/)(solution|tests)\//;
  const files = author.kind === "person" ? await listTree(folder).catch(() => []) : [];
  return files.flatMap(({ kind, path }) => (kind === "file" && isCode.test(path) ? path : []));
}

export interface Rejection {
  proposal: Proposal;
  /** The rubric that was made of the reason. */
  rubric?: { name: string; file: string };
  /** The reason could still become a rubric for later children. */
  mayBecomeRubric: boolean;
}

export async function rejectProposal(
  workspace: Workspace,
  id: string,
  { reason = "", rubric: asRubric }: { reason?: string; rubric?: boolean },
): Promise<Rejection> {
  if (asRubric) requireUndecided(await readProposal(workspace, id));
  const rubric = asRubric
    ? { name: (await addRubric(workspace, reason)).name, file: RUBRICS_FILE }
    : undefined;
  const proposal = await reject(workspace, id, reason);
  return { proposal, rubric, mayBecomeRubric: !rubric && !!reason && proposal.proposer === EVOLVE };
}
