// What the commands that write children share.
import type { Proposal } from "../../core/review/proposals/proposal";
import type { CliCommand } from "../command";
import { formatProposal, formatProposalList } from "./proposal-text";
import type { ProposerOptions } from "./proposals";

export interface WriterOptions extends ProposerOptions {
  accept?: boolean;
}

export function writerOptions(command: CliCommand): void {
  command
    .option(
      "--model <model>",
      "NAME, command:PROGRAM or recorded:FILE; default: the one in the settings",
    )
    .option("--record <file>", "add the model's replies to a recording")
    .option("--accept", "accept each proposal that is ready and has no caution, unread");
}

export function formatChildren(proposals: Proposal[]): string {
  const [first, second] = proposals;
  if (!second) return first ? formatProposal(first) : "";
  return `${formatProposalList(proposals)}\nRead one with "envwright proposals show ID".`;
}
