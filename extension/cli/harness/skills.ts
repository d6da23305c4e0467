import type { Command } from "commander";
import colors from "picocolors";
import type { Skill } from "../../core/policy/skills";
import type { Comparison } from "../../core/rigger/skills/compare";
import {
  formatRate,
  formatTokens,
  plural,
  printable,
  withErrors,
} from "../../core/use-cases/common";
import { policyLabel, typedPolicy } from "../../core/use-cases/policies";
import {
  compareWithSkills,
  describeGain,
  HELD_OUT_TRIALS,
  learnFromRollouts,
  listSkills,
  WITH_SKILLS,
} from "../../core/use-cases/rig";
import { table } from "../format";
import { type ContainerOptions, runtimeFor, wholeNumber, withContainerOptions } from "../options";
import {
  type CommonOptions,
  type Context,
  defineCommand,
  EXIT,
  type Outcome,
  perform,
} from "../perform";
import {
  learnInput,
  type LearnOptions,
  POLICY_OPTION,
  SEED_OPTION,
  withModelOptions,
} from "./rig-options";

type CompareOptions = ContainerOptions & { policy?: string; trials?: number; seed?: number };

export const TRIALS_OPTION = [
  "-n, --trials <n>",
  `rollouts of each held-out task in one measurement; default: ${HELD_OUT_TRIALS}`,
  wholeNumber(1),
] as const;

export function addSkills(program: Command): void {
  const skills = program
    .command("skills")
    .description(`learn advice from wins and losses, for the policy ${WITH_SKILLS}POLICY`);

  withModelOptions(
    defineCommand(skills, "learn [paths...]", "write skills from the rollouts that tasks have"),
    "writes them",
  )
    .option(...POLICY_OPTION)
    .action((paths: string[], options: CommonOptions & LearnOptions) =>
      perform(options, (context) => learn(context, paths, options)),
    );

  defineCommand(skills, "list [task]", "list the skills, or the five that a task would get").action(
    (given: string | undefined, options: CommonOptions) =>
      perform(options, (context) => list(context, given)),
  );

  withContainerOptions(
    defineCommand(skills, "compare <paths...>", "run held-out tasks without and with the skills"),
  )
    .option(...POLICY_OPTION)
    .option(...TRIALS_OPTION)
    .option(...SEED_OPTION)
    .action((paths: string[], options: CompareOptions) =>
      perform(options, (context) => compare(context, paths, options)),
    );
}

function formatSkills(skills: Skill[]): string {
  const rows = skills.map(({ path, title, author = "" }) => [path, title, author].map(printable));
  return table(["File", "Skill", "Author"], rows);
}

async function learn(context: Context, paths: string[], options: LearnOptions): Promise<Outcome> {
  const { workspace, operation } = context;
  const learned = await learnFromRollouts(workspace, learnInput(paths, options), operation);
  const lines = [
    learned.skills.length ? formatSkills(learned.skills) : "No new skills.",
    ...learned.skipped.map(({ task, reason }) => colors.dim(printable(`${task}: ${reason}`))),
    ...(options.model ? [colors.dim(`Tokens: ${formatTokens(learned.tokens)}.`)] : []),
  ];
  return { json: learned, text: lines.join("\n") };
}

async function list({ workspace }: Context, given?: string): Promise<Outcome> {
  const skills = await listSkills(workspace, given);
  const none = 'There are no skills. Learn some with "envwright skills learn".';
  return { json: { skills }, text: skills.length ? formatSkills(skills) : none };
}

async function compare(
  context: Context,
  paths: string[],
  options: CompareOptions,
): Promise<Outcome> {
  const { workspace, operation } = context;
  const { policy, trials, seed } = options;
  const input = { paths, policy: typedPolicy(policy), trials, seed };
  const comparison = await compareWithSkills(runtimeFor(workspace, options), input, operation);
  const hasErrors = comparison.without.errors + comparison.with.errors > 0;
  const exit = hasErrors ? EXIT.couldNotBeDone : EXIT.done;
  return { json: comparison, text: formatComparison(comparison), exit };
}

function formatComparison(comparison: Comparison): string {
  const { policy, skills, leftOut, tasks, gain } = comparison;
  const rows = [...tasks, { ...comparison, path: "All" }].map((row) => [
    printable(row.path),
    ...[row.without, row.with].flatMap((side) => [
      withErrors(formatRate(side), side),
      side.meanSteps?.toFixed(1) ?? "",
    ]),
  ]);
  return [
    printable(`${policyLabel(policy)}, without and with ${plural(skills, "skill")}`),
    table(["Task", "Without", "Steps", "With", "Steps"], rows),
    gain && describeGain(gain),
    leftOut.length && printable(`Left out, as skills came from them: ${leftOut.join(", ")}.`),
  ]
    .filter(Boolean)
    .join("\n\n");
}
