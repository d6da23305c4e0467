import type { Command } from "commander";
import colors from "picocolors";
import type { Proposal } from "../../core/review/proposals/proposal";
import type { RigResult } from "../../core/rigger/rig";
import { formatErrors, plural, printable } from "../../core/use-cases/common";
import { rigTasks, viewRig } from "../../core/use-cases/rig";
import { formatProposal, formatProposalList } from "../forge/proposal-text";
import { indent } from "../format";
import { runtimeFor } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { rigInput, type RigOptions, withRigOptions } from "./rig-options";
import { describeFailure, withAction } from "../remedies";

interface Options extends RigOptions {
  diagnoseFrom?: string;
}

export function addRig(program: Command): void {
  withRigOptions(
    defineCommand(program, "rig <paths...>", "propose a harness that brings each task to a target"),
  )
    .option("--diagnose-from <policy>", "diagnose from the rollouts that another policy has")
    .action((paths: string[], options: Options) =>
      perform(options, (context) => run(context, paths, options)),
    );
}

async function run(context: Context, paths: string[], options: Options): Promise<Outcome> {
  const { workspace, operation } = context;
  const input = { ...rigInput(paths, options), diagnoseFrom: options.diagnoseFrom };
  const result = await rigTasks(runtimeFor(workspace, options), input, operation);
  const hasFailed = result.proposals.some(({ status }) => status === "failed");
  const exit = result.errors.length
    ? EXIT.couldNotBeDone
    : hasFailed
      ? EXIT.judgedFailed
      : EXIT.done;
  return { json: result, text: formatResult(result), exit };
}

function formatResult({ proposals, skipped, errors, unfinished, spent }: RigResult): string {
  const [only] = proposals.length === 1 ? proposals : [];
  const tokens = spent.tokens
    ? ` and ${spent.hasEstimate ? "about " : ""}${plural(spent.tokens, "token")}`
    : "";
  return [
    only && `${formatEvidence(only)}\n\n${formatProposal(only)}`,
    proposals.length > 1 && formatProposalList(proposals),
    ...skipped.map(({ task, reason, action }) =>
      printable(`${task}: no proposal. ${withAction(reason, action)}`),
    ),
    ...errors.map(({ task, failure }) =>
      colors.red(printable(`${task}: ${describeFailure(failure)}`)),
    ),
    unfinished.length &&
      `The budget is spent, with ${plural(unfinished.length, "task")} unfinished. Run the same command again to go on.`,
    colors.dim(`This took ${plural(spent.rollouts, "rollout")}${tokens}.`),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function formatEvidence(proposal: Proposal): string {
  const { diagnosis, validated } = viewRig(proposal);
  const lines = [
    ...diagnosis.flatMap(({ message, evidence: [first] }) => [
      message,
      ...(first ? [`  such as step ${first.step} of ${first.trial}`] : []),
    ]),
    ...validated.firings.map(
      ({ hook, count }) => `With the harness, ${hook} ${plural(count, "time")}.`,
    ),
    ...(validated.errors ? [`Not counted: ${formatErrors(validated)}.`] : []),
  ];
  return `${colors.bold("Evidence")}\n${indent(printable(lines.join("\n")), 2)}`;
}
