import type { Calibration } from "../../core/forge/measure/refit";
import { printable } from "../../core/use-cases/common";
import { probeChildren, USUAL_PROBES } from "../../core/use-cases/forge";
import type { CliCommand } from "../command";
import { paragraphs, table } from "../format";
import { wholeNumber } from "../options";
import { formatMeasured, formatPolicy } from "./proposal-text";
import { proposerContextOf, type ProposerOptions } from "./writing";

export function addCommands(program: CliCommand): void {
  program
    .define("measure", "probe Forge's children, and refit each action's shift")
    .option("--policy <policy>", "the policy to probe with; default: that of their plan")
    .option(
      "--probe <n>",
      `rollouts that each child should have; default: ${USUAL_PROBES}`,
      wholeNumber(1),
    )
    .performInContainers(async ({ runtime, operation }, options: ProposerOptions) => {
      const probed = await probeChildren(proposerContextOf(runtime, options), operation);
      const note = `Measured with ${formatPolicy(probed.policy)}. Its plans now use the refitted shifts.`;
      return { json: probed, text: paragraphs(formatPairs(probed), formatShifts(probed), note) };
    });
}

function formatPairs({ pairs }: Calibration): string {
  return table(
    ["Child", "Action", "Parent", "Predicted", "Measured"],
    pairs.map(({ child, action, before, predicted, after }) => [
      printable(child),
      action,
      formatMeasured(before),
      `~${predicted.toFixed(2)}`,
      formatMeasured(after),
    ]),
  );
}

export function formatShift(shift: number): string {
  return `${shift < 0 ? "" : "+"}${shift.toFixed(3)}`;
}

function formatShifts({ shifts }: Calibration): string {
  return table(
    ["Action", "Paper", "Refitted", "Pairs"],
    shifts.map(({ action, paper, used, pairs }) => [
      action,
      formatShift(paper),
      formatShift(used),
      String(pairs),
    ]),
  );
}
