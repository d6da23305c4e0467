import colors from "picocolors";
import type { Plan } from "../../core/forge/plan/plan";
import type { CostEstimate } from "../../core/rollout/estimate";
import { plural, printable } from "../../core/use-cases/common";
import { formatStrengths, planRewrites, probePlan, ROUND_TRIALS } from "../../core/use-cases/forge";
import { typedPolicy } from "../../core/use-cases/policies";
import { type CliCommand, runtimeFor } from "../command";
import { lines, oneLine, paragraphs, table } from "../format";
import { type ContainerOptions, containerOptions, wholeNumber } from "../options";
import { formatShift } from "./measure";
import { type PlanOptions, planOptions, planSourcesOf } from "./plan-options";
import { formatMeasured, formatPolicy } from "./proposal-text";

const MOST_SHOWN = 20;

interface Options extends PlanOptions, ContainerOptions {
  probeUnsure?: number | true;
}

export function addCommands(program: CliCommand): void {
  program
    .define("plan [paths...]", "choose a rewrite for each task from its pass rate")
    .with(planOptions)
    .option(
      "--probe-unsure [rollouts]",
      `give each unsure task ${ROUND_TRIALS} more rollouts; with a number, go on until none is unsure or so many are spent`,
      wholeNumber(ROUND_TRIALS),
    )
    .with(containerOptions)
    .perform(async ({ workspace, operation }, paths: string[], options: Options) => {
      const sources = planSourcesOf(paths, options);
      if (!options.probeUnsure) {
        const plan = await planRewrites(workspace, sources, operation);
        return { json: plan, text: formatPlan(plan) };
      }
      const runtime = await runtimeFor(workspace, options);
      const request = {
        ...sources,
        rollouts: options.probeUnsure === true ? undefined : options.probeUnsure,
        // A script must not hang on a question.
        onCost: ({ text }: CostEstimate) => operation.report({ type: "note", message: text }),
      };
      const context = { runtime, policy: typedPolicy(options.policy) };
      const { plan, ...probed } = await probePlan(context, request, operation);
      const spent = probed.rounds
        ? `Ran ${plural(probed.rollouts, "rollout")} in ${plural(probed.rounds, "round")}.`
        : "No choice is unsure, so nothing was run.";
      return { json: { ...plan, probed }, text: paragraphs(spent, formatPlan(plan)) };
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

/** Nothing for an empty list. */
function formatList(
  title: string,
  items: { task: string; message: string }[],
  advice: string | false,
): string {
  if (!items.length) return "";
  const more = items.length - MOST_SHOWN;
  return lines(
    colors.bold(title),
    ...items.slice(0, MOST_SHOWN).map(({ task, message }) => `  ${oneLine(`${task}: ${message}`)}`),
    more > 0 && `  and ${more} more; --json lists all`,
    advice,
  );
}

function formatUnsure({ unsure, policy }: Plan): string {
  const advice = policy
    ? `Add --probe-unsure to give just these ${ROUND_TRIALS} more rollouts each.`
    : "More rollouts of just these would settle the plan.";
  return formatList("Unsure", unsure, advice);
}

function formatRepairFirst({ tasks }: Plan): string {
  const items = tasks.flatMap(({ task, judgement, chosen, excluded }) =>
    judgement?.verdict === "repair-first" && excluded?.kind !== "failed"
      ? { task: chosen ? `${task} (pinned)` : task, message: judgement.message }
      : [],
  );
  const advice = 'Run "envwright repair PATH". Forge takes such a task only with a --pin.';
  return formatList("Repair first", items, advice);
}

function formatExcluded({ tasks }: Plan): string {
  const excluded = tasks.flatMap(({ task, excluded }) =>
    excluded && excluded.kind !== "repair-first" ? { task, ...excluded } : [],
  );
  const needsProbe = excluded.some(({ kind }) => kind === "unprobed" || kind === "stale");
  return formatList(
    "Not eligible",
    excluded.map(({ task, kind, message }) => ({ task, message: `${kind}. ${message}` })),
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
  return paragraphs(...body, formatUnsure(plan), formatRepairFirst(plan), formatExcluded(plan));
}
