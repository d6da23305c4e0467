import { describeFailure } from "../../errors/errors";
import { plural, printable, shorten } from "../../util/text";
import type { DryRun } from "./dry-run";
import { type PlayLine, turnLines } from "./play";

function plainLines(lines: PlayLine[]): string {
  return lines
    .map(({ role, text }) => `${role === "hook" ? text.replace(/^/gm, "» ") : text}\n`)
    .join("");
}

/** The turns that the hooks touched, and a summary. `format` may give the lines colours. */
export function describeDryRun(
  { instruction, turns, divergesAt, unreached, failure }: DryRun,
  format = plainLines,
): string {
  const touched = turns.filter(({ firings }) => firings.length);
  return [
    instruction && instruction.raw !== instruction.shown && "The hooks change the instruction.",
    ...touched.map((turn) => {
      const lines = turnLines(turn).map((line) => ({ ...line, text: shorten(line.text, 400) }));
      const asked = shorten(printable(turn.asked).replace(/\s+/g, " "), 100);
      return `Turn ${turn.turn}  ${asked}\n${format(lines).replace(/^(?=.)/gm, "  ")}`;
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
