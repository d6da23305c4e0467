import colors from "picocolors";
import type { Proposal } from "../../core/review/proposals/proposal";
import type { RigResult } from "../../core/rigger/rig";
import { formatErrors, plural, printable } from "../../core/use-cases/common";
import { rigTasks, viewRig } from "../../core/use-cases/rig";
import { type CliCommand, EXIT, type Outcome } from "../command";
import { lines, paragraphs, titled } from "../format";
import { formatProposal, formatProposalList } from "../forge/proposal-text";
import { rigInput, rigOptions, type RigOptions } from "./rig-options";
import { describeFailure, withAction } from "../remedies";

export function addCommands(program: CliCommand): void {
  program
    .define("rig <paths...>", "propose a harness that brings each task to a target")
    .with(rigOptions)
    .option("--diagnose-from <policy>", "diagnose from the rollouts that another policy has")
    .option("--draft", "propose from recorded rollouts, and run none until it is validated")
    .performInContainers(async ({ runtime, operation }, paths: string[], options: RigOptions) => {
      const result = await rigTasks(runtime, rigInput(paths, options), operation);
      return { json: result, text: formatResult(result), exit: exitFor(result) };
    });
}

function exitFor({ errors, proposals }: RigResult): Outcome["exit"] {
  if (errors.length) return EXIT.couldNotBeDone;
  return proposals.some(({ status }) => status === "failed") ? EXIT.judgedFailed : EXIT.done;
}

function formatResult({ proposals, skipped, errors, unfinished, spent }: RigResult): string {
  const [only] = proposals.length === 1 ? proposals : [];
  const tokens = spent.tokens
    ? ` and ${spent.hasEstimate ? "about " : ""}${plural(spent.tokens, "token")}`
    : "";
  return paragraphs(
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
  );
}

function formatEvidence(proposal: Proposal): string {
  const { diagnosis, validated } = viewRig(proposal);
  const evidence = lines(
    ...diagnosis.flatMap(({ message, evidence: [first] }) => [
      message,
      first && `  such as step ${first.step} of ${first.trial}`,
    ]),
    ...validated.firings.map(
      ({ hook, count }) => `With the harness, ${hook} ${plural(count, "time")}.`,
    ),
    validated.errors && `Not counted: ${formatErrors(validated)}.`,
  );
  return titled(colors.bold("Evidence"), [printable(evidence)]);
}
