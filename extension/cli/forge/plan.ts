import colors from "picocolors";
import type { Plan } from "../../core/forge/plan/plan";
import { plural, printable } from "../../core/use-cases/common";
import { formatStrengths, planRewrites } from "../../core/use-cases/forge";
import type { CliCommand } from "../command";
import { lines, paragraphs, table } from "../format";
import { formatShift } from "./measure";
import { type PlanOptions, planOptions, planSourcesOf } from "./plan-options";
import { formatMeasured, formatPolicy } from "./proposal-text";

const MOST_EXCLUDED_SHOWN = 20;

export function addCommands(program: CliCommand): void {
  program
    .define("plan [paths...]", "choose a rewrite for each task from its pass rate")
    .with(planOptions)
    .perform(async ({ workspace, operation }, paths: string[], options: PlanOptions) => {
      const plan = await planRewrites(workspace, planSourcesOf(paths, options), operation);
      return { json: plan, text: formatPlan(plan) };
    });
}

function formatChoices({ choices, tasks }: Plan): string {
  const measured = new Map(
    tasks.map((task) => [task.task, task.measured && formatMeasured(task.measured)]),
  );
  const rewrites = new Map(tasks.map(({ task, edit }) => [task, edit?.rewrites]));
  const byComponents = choices.some(({ components }) => components);
  return table(
    [
      "Task",
      "Measured",
      "Action",
      "Predicted",
      "Score",
      ...(byComponents ? ["Edits", "Rewrites needed"] : []),
    ],
    choices.map(({ task, action, predicted, score, components }) => [
      printable(task),
      measured.get(task) ?? "",
      action,
      `~${predicted.toFixed(2)}`,
      score.toFixed(3),
      ...(components ? [formatStrengths(components), String(rewrites.get(task))] : []),
    ]),
  );
}

function formatCoverage({ coverage }: Plan): string {
  return table(
    ["Skill", "Target", "Covered", ""],
    coverage.map(({ skill, target, covered, slack, available }) => [
      printable(skill),
      String(target),
      String(covered),
      slack ? colors.yellow(`short; ${plural(available, "eligible task")} can give it`) : "",
    ]),
  );
}

function formatExcluded({ tasks }: Plan): string {
  const excluded = tasks.flatMap(({ task, excluded }) => (excluded ? [{ task, ...excluded }] : []));
  if (!excluded.length) return "";
  const needsProbe = excluded.some(({ kind }) => kind === "unprobed" || kind === "stale");
  const more = excluded.length - MOST_EXCLUDED_SHOWN;
  return lines(
    colors.bold("Not eligible"),
    ...excluded
      .slice(0, MOST_EXCLUDED_SHOWN)
      .map(({ task, kind, message }) => printable(`  ${task}: ${kind}. ${message}`)),
    more > 0 && `  and ${more} more; --json lists all`,
    needsProbe && 'Probe a task with "envwright run PATH --policy POLICY -n 8".',
  );
}

function formatTotals(plan: Plan): string {
  const proof = plan.optimal
    ? "optimal"
    : `not proven optimal: the gap is at most ${plan.gap?.toPrecision(2) ?? "unknown"}`;
  const baselines = plan.baselines.map(({ mask, status, objective }) => {
    const total = objective?.toFixed(3) ?? status;
    return `${mask} ${status === "unproven" ? "at least " : ""}${total}`;
  });
  return lines(
    `Objective ${plan.objective?.toFixed(3) ?? ""} (${proof}), for about ${plan.tokens} tokens.`,
    baselines.length > 0 && `Baselines: ${baselines.join(", ")}.`,
    plan.policy && `Rates: ${formatPolicy(plan.policy)}.`,
    plan.choices.some(({ components }) => components) ? formatEffects(plan) : formatShifts(plan),
  );
}

function formatShifts({ calibration }: Plan): string {
  const refitted = (calibration?.shifts ?? [])
    .filter(({ used, paper }) => used !== paper)
    .map(({ action, used, pairs }) => `${action} ${formatShift(used)} (${plural(pairs, "pair")})`);
  return refitted.length
    ? `Shifts: refitted for ${refitted.join(", ")}; the paper's for any other.`
    : "Shifts: the paper's constants.";
}

function formatEffects({ calibration }: Plan): string {
  const effects = calibration?.effects ?? [];
  return effects.some(({ used, paper }) => used !== paper)
    ? `Effects: refitted to ${effects.map(({ component, used }) => `${component} ${used.toFixed(3)}`).join(", ")}.`
    : "Effects: the paper's constants.";
}

function formatPlan(plan: Plan): string {
  const body = plan.choices.length
    ? [formatChoices(plan), plan.coverage.length && formatCoverage(plan), formatTotals(plan)]
    : ["No task was chosen."];
  return paragraphs(...body, formatExcluded(plan));
}
