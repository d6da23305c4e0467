import { type Command, InvalidArgumentError, Option } from "commander";
import colors from "picocolors";
import { openModel } from "../../core/model/open";
import { acceptProposal } from "../../core/review/proposals/decide";
import type { Proposal } from "../../core/review/proposals/proposal";
import { rig, type RigResult } from "../../core/rigger/rig";
import { type Preset, PRESETS, type Target } from "../../core/rigger/target";
import { viewRig } from "../../core/rigger/view";
import { inContainers } from "../../core/rollout/host";
import { openPolicy } from "../../core/rollout/open-policy";
import { describeFailure, EnvwrightError } from "../../core/workspace/errors";
import type { Band } from "../../core/workspace/settings";
import { plural, printable } from "../../core/workspace/text";
import { formatProposal, formatProposalList } from "../forge/proposal-text";
import { indent } from "../format";
import { type ContainerOptions, runtimeFor, wholeNumber, withContainerOptions } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { loadTasks } from "../rollouts/load-tasks";

interface RigOptions extends ContainerOptions {
  policy?: string;
  model?: string;
  record?: string;
  band?: Band;
  steps?: Band;
  weakness?: string;
  preset: Preset;
  seed?: number;
  maxRollouts?: number;
  maxTokens?: number;
  accept?: boolean;
}

function bandWithin(least: number, most: number, example: string): (text: string) => Band {
  return (text) => {
    const [low = NaN, high = NaN, ...rest] = text
      .split(",")
      .map((end) => (end.trim() ? Number(end) : NaN));
    if (!rest.length && least <= low && low < high && high <= most) return [low, high];
    throw new InvalidArgumentError(
      `Give two numbers from ${least} to ${most}, the lower first, as in ${example}.`,
    );
  };
}

function sentence(text: string): string {
  if (text.trim()) return text.trim();
  throw new InvalidArgumentError("Name the weakness in a sentence.");
}

export function addRig(program: Command): void {
  withContainerOptions(
    defineCommand(program, "rig <paths...>", "propose a harness that brings each task to a target"),
  )
    .option("--policy <policy>", "the policy to fit the tasks to; default: the one in the settings")
    .option("--model <model>", "the model that designs; default: rules, which need none")
    .option(
      "--band <lo,hi>",
      "the target pass rate; default: the band in the settings",
      bandWithin(0, 1, "0.4,0.6"),
    )
    .addOption(
      new Option("--steps <lo,hi>", "aim at this many steps in a win instead")
        .argParser(bandWithin(1, 1000, "25,35"))
        .conflicts("band"),
    )
    .addOption(
      new Option("--weakness <sentence>", "make this weakness fatal instead; needs --model")
        .argParser(sentence)
        .conflicts(["band", "steps"]),
    )
    .addOption(
      new Option("--preset <name>", "cheap believes five rollouts, unconfirmed")
        .choices(PRESETS)
        .default("confirmed"),
    )
    .option("--max-rollouts <n>", "stop after this many rollouts in all", wholeNumber(5))
    .option("--max-tokens <n>", "stop after this many tokens in all", wholeNumber(1))
    .option("--seed <n>", "the seed of the rollouts; default: 0", wholeNumber(0))
    .option("--record <file>", "add the designer's replies to a recording")
    .option("--accept", "accept each proposal that is ready and has no caution, unread")
    .action((paths: string[], options: RigOptions) =>
      perform(options, (context) => run(context, paths, options)),
    );
}

function targetOf({ band, steps, weakness }: RigOptions): Target | undefined {
  if (weakness) return { kind: "weakness", text: weakness };
  if (steps) return { kind: "steps", band: steps };
  return band && { kind: "rate", band };
}

async function run(
  { workspace, operation }: Context,
  paths: string[],
  options: RigOptions,
): Promise<Outcome> {
  const { model: spec, record, preset, seed, maxRollouts, maxTokens } = options;
  const policyName = options.policy ?? workspace.settings.run.policy;
  if (!policyName) {
    throw new EnvwrightError(
      "no-policy",
      "No policy is named.",
      "Add --policy, as in --policy model:NAME or --policy simulated:0.1.",
    );
  }
  if (record && !spec) {
    throw new EnvwrightError(
      "nothing-to-record",
      "The rules call no model.",
      "Add --model, or leave out --record.",
    );
  }
  const policy = await openPolicy(policyName, workspace, {
    typedByUser: options.policy !== undefined,
  });
  const designer =
    spec === undefined
      ? undefined
      : { spec, model: await openModel(spec, { root: workspace.root, typedByUser: true, record }) };
  const { tasks, unreadable } = await loadTasks(paths, { workspace, operation });
  const request = {
    tasks,
    policy,
    designer,
    target: targetOf(options),
    preset,
    seed,
    maxRollouts,
    maxTokens,
  };
  const result = await rig(inContainers(runtimeFor(workspace, options)), request, operation);
  result.errors.unshift(...unreadable.map(({ path, failure }) => ({ task: path, failure })));
  for (const [index, proposal] of result.proposals.entries()) {
    const isClean = proposal.status === "ready" && !proposal.validation?.cautions.length;
    if (options.accept && isClean)
      result.proposals[index] = await acceptProposal(workspace, proposal.id);
  }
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
  ];
  return `${colors.bold("Evidence")}\n${indent(printable(lines.join("\n")), 2)}`;
}
