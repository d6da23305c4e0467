import type { Workspace } from "../../workspace/workspace";
import { acceptProposal } from "./decide";
import type { Proposal } from "./proposal";
import { readProposal } from "./store";

/**
 * Accepts those that are ready and have no caution, and gives them all as they then stand. It goes
 * in order, so a parent comes before its child. A child of one that waits, waits too.
 */
export async function acceptClean(
  workspace: Workspace,
  proposals: Proposal[],
): Promise<Proposal[]> {
  const result: Proposal[] = [];
  for (const proposal of proposals) {
    const { parentStatus } = proposal.parent.proposal
      ? await readProposal(workspace, proposal.id)
      : proposal;
    const isClean = proposal.status === "ready" && !proposal.validation?.cautions.length;
    const isFree = !parentStatus || parentStatus === "accepted";
    result.push(isClean && isFree ? await acceptProposal(workspace, proposal.id) : proposal);
  }
  return result;
}
