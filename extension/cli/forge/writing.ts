// What the commands that write or measure children share.
import type { Runtime } from "../../core/environment/runtime";
import type { Proposal } from "../../core/review/proposals/proposal";
import type { ProposerContext } from "../../core/review/proposals/validate";
import { typedModel, typedPolicy } from "../../core/use-cases/policies";
import type { CliCommand } from "../command";
import { formatProposal, formatProposalList } from "./proposal-text";

export interface ProposerOptions {
  model?: string;
  policy?: string;
  probe?: number;
  record?: string;
}

export function proposerContextOf(runtime: Runtime, options: ProposerOptions): ProposerContext {
  const { model, policy, probe, record } = options;
  return {
    runtime,
    access: { record },
    model: typedModel(model),
    policy: typedPolicy(policy),
    trials: probe,
  };
}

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
