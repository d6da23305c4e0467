import { InvalidArgumentError, Option } from "commander";
import colors from "picocolors";
import type { EvolveResult, LineageOutcome } from "../../core/evolve/evolve";
import type { Direction } from "../../core/evolve/sequence";
import { plural, printable } from "../../core/use-cases/common";
import { DIRECTIONS, EFFORTS, type EvolveTasks, evolveTasks } from "../../core/use-cases/evolve";
import { type CliCommand, EXIT } from "../command";
import { lines, paragraphs, titled } from "../format";
import { commaList, wholeNumber } from "../options";
import {
  formatChildren,
  proposerContextOf,
  writerOptions,
  type WriterOptions,
} from "../forge/writing";
import { formatSpent } from "../forge/proposal-text";

interface Options extends WriterOptions, Omit<EvolveTasks, "paths" | "tokenBudget"> {
  budget?: number;
}

function directionList(text: string): Direction[] {
  return commaList(text.toLowerCase()).map((name) => {
    const direction = DIRECTIONS.find((each) => each === name);
    if (direction) return direction;
    throw new InvalidArgumentError(`Choose from ${DIRECTIONS.join(", ")}.`);
  });
}

export function addCommands(program: CliCommand): void {
  program
    .define("evolve <paths...>", "make each task harder, generation by generation")
    .with(writerOptions)
    .option("--generations <n>", "for each task; default: 1", wholeNumber(1))
    .addOption(
      new Option("--effort <level>", "edit one pair, one span, or any part; default: high").choices(
        EFFORTS,
      ),
    )
    .option(
      "--directions <list>",
      `what each generation tries first, in turn: ${DIRECTIONS.join(", ")}`,
      directionList,
    )
    .option("--seed <n>", "shuffles the directions; default: 0", wholeNumber(0))
    .option("--budget <tokens>", "the most tokens to spend in this run", wholeNumber(1))
    .option("--resume", "count the generations that exist, and go on from the last")
    .performInContainers(async ({ runtime, operation }, paths: string[], options: Options) => {
      const request = { ...options, paths, tokenBudget: options.budget };
      const result = await evolveTasks(proposerContextOf(runtime, options), request, operation);
      const isComplete = result.lineages.every(({ ended }) => ended === "complete");
      return {
        json: result,
        text: formatResult(result),
        exit: isComplete ? EXIT.done : EXIT.judgedFailed,
      };
    });
}

const ENDINGS: Record<LineageOutcome["ended"], string> = {
  complete: "",
  failed: " The lineage ends here.",
  budget: " Run it again with --resume to go on.",
  ineligible: " It cannot be evolved.",
};

function formatLineage({ task, generations, ended, reasons }: LineageOutcome): string {
  const head = printable(`${task}: ${plural(generations, "generation")}.${ENDINGS[ended]}`);
  return titled(ended === "complete" ? head : colors.yellow(head), reasons.map(printable));
}

function formatResult({ proposals, lineages, tokens, isEstimate }: EvolveResult): string {
  const spent = `This took ${formatSpent(tokens, isEstimate)}. See the generations with "envwright lineage".`;
  return paragraphs(formatChildren(proposals), lines(...lineages.map(formatLineage)), spent);
}
