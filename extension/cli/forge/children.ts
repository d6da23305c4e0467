// What the commands that write children share.
import type { Command } from "commander";
import { acceptProposal } from "../../core/review/proposals/decide";
import type { Proposal } from "../../core/review/proposals/proposal";
import { readParentProposal } from "../../core/review/proposals/store";
import type { Workspace } from "../../core/workspace/workspace";
import { withContainerOptions } from "../options";
import { formatProposal, formatProposalList } from "./proposal-text";
import type { ProposerOptions } from "./proposals";

export interface WriterOptions extends ProposerOptions {
  accept?: boolean;
}

export function withWriterOptions(command: Command): Command {
  return withContainerOptions(command)
    .option(
      "--model <model>",
      "NAME, command:PROGRAM or recorded:FILE; default: the one in the settings",
    )
    .option("--record <file>", "add the model's replies to a recording")
    .option("--accept", "accept each proposal that is ready and has no caution, unread");
}

/** In order, so that a parent is accepted before its child. A child of one that waits, waits too. */
export async function acceptClean(
  workspace: Workspace,
  proposals: Proposal[],
): Promise<Proposal[]> {
  const result: Proposal[] = [];
  for (const proposal of proposals) {
    const parent = await readParentProposal(workspace, proposal);
    const isClean = proposal.status === "ready" && !proposal.validation?.cautions.length;
    const isFree = !parent || parent.status === "accepted";
    result.push(isClean && isFree ? await acceptProposal(workspace, proposal.id) : proposal);
  }
  return result;
}

export function formatChildren(proposals: Proposal[]): string {
  const [first, second] = proposals;
  if (!second) return first ? formatProposal(first) : "";
  return `${formatProposalList(proposals)}\nRead one with "envwright proposals show ID".`;
}
