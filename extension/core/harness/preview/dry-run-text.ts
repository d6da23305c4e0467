import { describeFailure } from "../../errors/errors";
import { plural, printable, shorten } from "../../util/text";
import type { DryRun } from "./dry-run";
import { formatLines, type Paints, turnLines } from "./play";

/** The turns that the hooks touched, and a summary. */
export function describeDryRun(
  { instruction, turns, divergesAt, unreached, failure }: DryRun,
  paints?: Paints,
): string {
  const touched = turns.filter(({ firings }) => firings.length);
  return [
    instruction && instruction.raw !== instruction.shown && "The hooks change the instruction.",
    ...touched.map((turn) => {
      const lines = turnLines(turn).map((line) => ({ ...line, text: shorten(line.text, 400) }));
      const asked = shorten(printable(turn.asked).replace(/\s+/g, " "), 100);
      return `Turn ${turn.turn}  ${asked}\n${formatLines(lines, paints).replace(/^(?=.)/gm, "  ")}`;
    }),
    `${touched.length} of ${plural(turns.length, "turn")} would be blocked or changed.`,
    divergesAt &&
      `After turn ${divergesAt} a real episode could go another way: the output is the recording's.`,
    unreached && !failure && `The episode would end before the last ${plural(unreached, "turn")}.`,
    failure && printable(describeFailure(failure)),
  ]
    .filter(Boolean)
    .join("\n");
}
