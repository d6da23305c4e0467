import type { Calibration, Estimate } from "../../core/forge/measure/refit";
import { printable } from "../../core/use-cases/common";
import { formatStrengths, probeChildren, USUAL_PROBES } from "../../core/use-cases/forge";
import type { CliCommand } from "../command";
import { paragraphs, table } from "../format";
import { wholeNumber } from "../options";
import { formatMeasured, formatPolicy } from "./proposal-text";
import { proposerContextOf, type ProposerOptions } from "./writing";

export function addCommands(program: CliCommand): void {
  program
    .define("measure", "probe Forge's children, and fit the shifts and effects to them")
    .option("--policy <policy>", "the policy to probe with; default: that of their plan")
    .option(
      "--probe <n>",
      `rollouts that each child should have; default: ${USUAL_PROBES}`,
      wholeNumber(1),
    )
    .performInContainers(async ({ runtime, operation }, options: ProposerOptions) => {
      const probed = await probeChildren(proposerContextOf(runtime, options), operation);
      const text = paragraphs(
        formatPairs(probed),
        formatFit(
          "Action",
          "shifts",
          probed.shifts.map((each) => [each.action, each]),
        ),
        formatFit(
          "Part",
          "effects",
          probed.effects.map((each) => [each.component, each]),
        ),
        `Measured with ${formatPolicy(probed.policy)}.`,
      );
      return { json: probed, text };
    });
}

function formatPairs({ pairs }: Calibration): string {
  return table(
    ["Child", "Action", "Parent", "Predicted", "Measured"],
    pairs.map(({ child, action, components, before, predicted, after }) => [
      printable(child),
      components ? formatStrengths(components) : action,
      formatMeasured(before),
      `~${predicted.toFixed(2)}`,
      formatMeasured(after),
    ]),
  );
}

export function formatShift(shift: number): string {
  return `${shift < 0 ? "" : "+"}${shift.toFixed(3)}`;
}

/** Nothing where no child bears on these constants. */
function formatFit(heading: string, constants: string, rows: [string, Estimate][]): string {
  if (!rows.some(([, { pairs }]) => pairs)) return "";
  const fitted = table(
    [heading, "Paper", "Fitted", "95% interval", "Pairs"],
    rows.map(([name, { paper, fitted, interval, pairs }]) => [
      name,
      formatShift(paper),
      formatShift(fitted),
      interval.map(formatShift).join(" to "),
      String(pairs),
    ]),
  );
  return rows.some(([, { used, paper }]) => used !== paper)
    ? `${fitted}\nThe children disagree with the paper's ${constants}, so plans now use the fitted ones.`
    : `${fitted}\nThe children do not yet disagree with the paper's ${constants}, so plans keep those.`;
}
