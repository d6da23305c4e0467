// The options by which `review` picks tasks of a batch.
import { InvalidArgumentError } from "commander";
import { type BatchFilter, batchFilterSchema, FILTER_CHOICES } from "../../core/use-cases/batch";
import { type CliCommand, usageError } from "../command";
import { commaList, wholeNumber } from "../options";

export type FilterFlags = Omit<BatchFilter, "text"> & { match?: string; since?: string };

/** An empty value, as from a variable that is not set, must not pick every task. */
function someText(text: string): string {
  if (text.trim()) return text;
  throw new InvalidArgumentError("Give a value.");
}

export function valueList(
  choices?: readonly string[],
): (text: string, earlier?: string[]) => string[] {
  return (text, earlier = []) => {
    const values = commaList(text);
    if (values.length && values.every((value) => choices?.includes(value) ?? true))
      return [...earlier, ...values];
    throw new InvalidArgumentError(
      choices ? `Choose from: ${choices.join(", ")}.` : "Give a value.",
    );
  };
}

export function countOrAll(least: number): (text: string) => number | "all" {
  return (text) => (text === "all" ? text : wholeNumber(least)(text));
}

/** All but `--rule`, which the commands that decide have in a form of their own. */
export function filterOptions(command: CliCommand): void {
  command
    .option("--template <ids>", "only tasks with this grader template", valueList())
    .option("--image <names>", "only tasks on this base image", valueList())
    .option("--tag <tags>", "only tasks with this tag", valueList())
    .option("--cluster <tasks>", "only the near duplicates that this task heads", valueList());
  for (const [name, choices] of Object.entries(FILTER_CHOICES))
    command.option(`--${name} <names>`, `only these: ${choices.join(", ")}`, valueList(choices));
  command
    .option("--in-sample", "only the tasks of the random sample")
    .option("--match <words>", "only tasks with these words in a path, a tag or a rule", someText)
    .option("--since <folder>", "compare with the earlier delivery in this folder", someText);
}

export function filterOf({ match, since, ...flags }: FilterFlags): BatchFilter {
  if (flags.change && since === undefined)
    throw usageError("--change needs an earlier delivery.", "Name its folder with --since.");
  return batchFilterSchema.parse({ ...flags, text: match });
}
