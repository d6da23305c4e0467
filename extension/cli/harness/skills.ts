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
import { policyLabel } from "../../core/use-cases/policies";
import {
  compareWithSkills,
  describeGain,
  HELD_OUT_TRIALS,
  learnFromRollouts,
  listSkills,
  WITH_SKILLS,
} from "../../core/use-cases/rig";
import { type CliCommand, EXIT } from "../command";
import { lines, paragraphs, table } from "../format";
import { wholeNumber } from "../options";
import { modelOptions, POLICY_OPTION, rigInput, type RigOptions, SEED_OPTION } from "./rig-options";

export const TRIALS_OPTION = [
  "-n, --trials <n>",
  `rollouts of each held-out task in one measurement; default: ${HELD_OUT_TRIALS}`,
  wholeNumber(1),
] as const;

export function addCommands(program: CliCommand): void {
  const skills = program
    .command("skills")
    .description(`learn advice from wins and losses, for the policy ${WITH_SKILLS}POLICY`);

  skills
    .define("learn [paths...]", "write skills from the rollouts that tasks have")
    .with(modelOptions("writes them"))
    .option(...POLICY_OPTION)
    .perform(async ({ workspace, operation }, paths: string[], options: RigOptions) => {
      const learned = await learnFromRollouts(workspace, rigInput(paths, options), operation);
      const text = lines(
        learned.skills.length ? formatSkills(learned.skills) : "No new skills.",
        ...learned.skipped.map(({ task, reason }) => colors.dim(printable(`${task}: ${reason}`))),
        options.model && colors.dim(`Tokens: ${formatTokens(learned.tokens)}.`),
      );
      return { json: learned, text };
    });

  skills
    .define("list [task]", "list the skills, or the five that a task would get")
    .perform(async ({ workspace }, task?: string) => {
      const found = await listSkills(workspace, task);
      const none = 'There are no skills. Learn some with "envwright skills learn".';
      return { json: { skills: found }, text: found.length ? formatSkills(found) : none };
    });

  skills
    .define("compare <paths...>", "run held-out tasks without and with the skills")
    .option(...POLICY_OPTION)
    .option(...TRIALS_OPTION)
    .option(...SEED_OPTION)
    .performInContainers(async ({ runtime, operation }, paths: string[], options: RigOptions) => {
      const comparison = await compareWithSkills(runtime, rigInput(paths, options), operation);
      const hasErrors = comparison.without.errors + comparison.with.errors > 0;
      const exit = hasErrors ? EXIT.couldNotBeDone : EXIT.done;
      return { json: comparison, text: formatComparison(comparison), exit };
    });
}

function formatSkills(skills: Skill[]): string {
  const rows = skills.map(({ path, title, author = "" }) => [path, title, author].map(printable));
  return table(["File", "Skill", "Author"], rows);
}

export function scoreCells(scores: Comparison["with"]): string[] {
  return [withErrors(formatRate(scores), scores), scores.meanSteps?.toFixed(1) ?? ""];
}

function formatComparison(comparison: Comparison): string {
  const { policy, skills, leftOut, tasks, gain } = comparison;
  const rows = [...tasks, { ...comparison, path: "All" }].map((row) => [
    printable(row.path),
    ...scoreCells(row.without),
    ...scoreCells(row.with),
  ]);
  return paragraphs(
    printable(`${policyLabel(policy)}, without and with ${plural(skills, "skill")}`),
    table(["Task", "Without", "Steps", "With", "Steps"], rows),
    gain && describeGain(gain),
    leftOut.length && printable(`Left out, as skills came from them: ${leftOut.join(", ")}.`),
  );
}
