import type { Command } from "commander";
import colors from "picocolors";
import { acceptClean } from "../../core/review/proposals/accept-clean";
import type { Proposal } from "../../core/review/proposals/proposal";
import { rig, type RigResult } from "../../core/rigger/rig";
import { viewRig } from "../../core/rigger/report/view";
import { inContainers } from "../../core/rollout/host";
import { openPolicy } from "../../core/use-cases/policies";
import { formatErrors, plural, printable } from "../../core/use-cases/common";
import { formatProposal, formatProposalList } from "../forge/proposal-text";
import { indent } from "../format";
import { runtimeFor } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { loadTasks } from "../../core/use-cases/load-tasks";
import { policyOf, type RigOptions, rigSettingsOf, withRigOptions } from "./rig-options";
import { describeFailure } from "../remedies";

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
  const policy = await openPolicy(policyOf(workspace, options), workspace);
  const settings = await rigSettingsOf(workspace, options);
  const { tasks, unreadable } = await loadTasks(paths, context);
  const request = { ...settings, tasks, policy, diagnoseFrom: options.diagnoseFrom };
  const result = await rig(inContainers(runtimeFor(workspace, options)), request, operation);
  result.errors.unshift(...unreadable.map(({ path, failure }) => ({ task: path, failure })));
  if (options.accept) result.proposals = await acceptClean(workspace, result.proposals);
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
  const tokens = spent.tokens ? ` and ${plural(spent.tokens, "token")}` : "";
  return [
    only && `${formatEvidence(only)}\n\n${formatProposal(only)}`,
    proposals.length > 1 && formatProposalList(proposals),
    ...skipped.map(({ task, reason }) => printable(`${task}: no proposal. ${reason}`)),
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
