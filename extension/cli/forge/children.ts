// What the commands that write children share.
import type { Command } from "commander";
import type { Proposal } from "../../core/review/proposals/proposal";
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

export function formatChildren(proposals: Proposal[]): string {
  const [first, second] = proposals;
  if (!second) return first ? formatProposal(first) : "";
  return `${formatProposalList(proposals)}\nRead one with "envwright proposals show ID".`;
}
