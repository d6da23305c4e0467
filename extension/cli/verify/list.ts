// `review list`: a batch's tasks and figures, after verifying a sample if one is asked for.
import { readBatch, verifySample, writeBatchReport } from "../../core/use-cases/batch";
import { printable } from "../../core/use-cases/common";
import { type CliCommand, type Context, type Outcome, runtimeFor, usageError } from "../command";
import { lines } from "../format";
import { type ContainerOptions, containerOptions, wholeNumber } from "../options";
import { countOrAll, type FilterFlags, filterOf, filterOptions, valueList } from "./batch-options";
import { queueOutcome, USUAL_LIMIT } from "./queue-text";

interface ListFlags extends FilterFlags, ContainerOptions {
  limit?: number | "all";
  sample?: number | "all";
  seed?: number;
  report?: string;
}

export function addList(review: CliCommand): void {
  review
    .define("list [paths...]", "sum up a batch, and show what waits", { isDefault: true })
    .option("--rule <rules>", "only tasks with an open finding of this rule", valueList())
    .with(filterOptions)
    .option(
      "--limit <n>",
      `the most tasks to list, or "all"; default: ${USUAL_LIMIT}, and all with --json`,
      countOrAll(0),
    )
    .option("--report <file>", "write an HTML report on the tasks that the filters pick")
    .option("--sample <n>", 'first verify a random sample of so many, or "all"', countOrAll(1))
    .option("--seed <n>", "picks the sample; default: the last one's, or 0", wholeNumber(0))
    .with(containerOptions)
    .perform(list);
}

async function list(
  { workspace, operation }: Context,
  paths: string[],
  flags: ListFlags,
): Promise<Outcome> {
  const { sample: size, seed, limit, report } = flags;
  if (seed !== undefined && size === undefined)
    throw usageError("--seed is for a sample.", "Add --sample.");
  const filter = filterOf(flags);
  const request = { paths, earlier: flags.since };
  let batch = await readBatch(workspace, request, operation);
  if (size !== undefined) {
    await verifySample(await runtimeFor(workspace, flags), batch, { size, seed }, operation);
    batch = await readBatch(workspace, request, operation);
  }
  if (report !== undefined) await writeBatchReport(workspace, batch, { out: report, filter });
  const outcome = queueOutcome(batch, filter, limit === "all" ? Infinity : limit);
  return { ...outcome, text: lines(outcome.text, report && printable(`Wrote ${report}.`)) };
}
