// Why Harbor would not start, from all that it printed.
import { lastLines, shorten } from "../util/text";

/** A traceback ends with its cause, and Harbor's own refusals begin with these words. */
const START = /^(?:Dry run failed: (?:agents\[0\]: )?|Error: |(?=[\w.]+(?:Error|Exception): ))/gm;
/** A dry run first prints a table of the model's connection, and this after it. */
const REPORT = /^[^]*Keys and model availability were not verified\..*\n/;
/** Harbor's own flags, which a user of Envwright cannot give. */
const FLAG_ADVICE = /,? or use --[^.]*|\s*Use --[^.]*\./g;

export function reasonIn(output: string): string {
  const text = output.replace(REPORT, "");
  const start = [...text.matchAll(START)].at(-1);
  const reason = start ? text.slice(start.index + start[0].length) : lastLines(text, 5);
  return shorten(reason.replace(/\s+/g, " ").replace(FLAG_ADVICE, "").trim(), 900);
}
