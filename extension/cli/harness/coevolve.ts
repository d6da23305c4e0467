import colors from "picocolors";
import { policyLabel } from "../../core/use-cases/policies";
import type { Coevolution } from "../../core/rigger/coevolution/record";
import type { HeldOutResult } from "../../core/rigger/skills/compare";
import { plural, printable } from "../../core/use-cases/common";
import {
  type CoevolveInput,
  coevolveTasks,
  DEFAULT_ROUNDS,
  describeGain,
  gainOver,
} from "../../core/use-cases/rig";
import type { CliCommand } from "../command";
import { lines, paragraphs, table } from "../format";
import { wholeNumber } from "../options";
import { rigInput, rigOptions, type RigOptions } from "./rig-options";
import { scoreCells, TRIALS_OPTION } from "./skills";

const CHART_WIDTH = 31;

type Options = RigOptions & Pick<CoevolveInput, "heldOut">;

export function addCommands(program: CliCommand): void {
  program
    .define("coevolve <paths...>", "rig, learn skills and measure, in rounds")
    .with(rigOptions)
    .requiredOption("--held-out <paths...>", "the tasks to measure on, and never to learn from")
    .option("--rounds <n>", `default: ${DEFAULT_ROUNDS}`, wholeNumber(1))
    .option("--batch <n>", "tasks to rig in a round, taken in turn; default: all", wholeNumber(1))
    .option(...TRIALS_OPTION)
    .performInContainers(async ({ runtime, operation }, paths: string[], options: Options) => {
      const result = await coevolveTasks(runtime, rigInput(paths, options), operation);
      return { json: result, text: formatRun(result) };
    });
}

function formatRun({ policy, heldOut, rounds, status }: Coevolution): string {
  const rows = rounds.map(({ number, proposals, accepted, result }) => [
    String(number),
    proposals ? `${accepted ?? "?"} of ${proposals.length}` : "",
    ...(result ? [String(result.skills), ...scoreCells(result), plot(result)] : []),
  ]);
  const gain = gainOver(rounds);
  const axis = `${"0".padEnd((CHART_WIDTH - 3) / 2)}${"0.5".padEnd((CHART_WIDTH + 1) / 2)}1`;
  const waiting = rounds.at(-1)?.proposals?.join(", ") ?? "";
  const notes = rounds.flatMap((round) =>
    round.notes.map((note) => `Round ${round.number}: ${note}`),
  );
  const next = {
    review: `Paused for review of ${waiting}. Decide with "envwright proposals", then run the same command again. With --accept it does not pause.`,
    budget: "The budget is spent. Run the same command again to go on.",
    unfinished: "",
    finished: "",
  };
  return paragraphs(
    printable(`${policyLabel(policy)} on ${plural(heldOut.length, "held-out task")}`),
    table(["Round", "Accepted", "Skills", "Pass rate", "Steps", axis], rows),
    gain && describeGain(gain),
    lines(...notes.map((note) => colors.dim(printable(note)))),
    next[status],
  );
}

/** The rate as a dot on its interval. */
function plot({ passRate, interval }: HeldOutResult): string {
  if (passRate === null || !interval) return "";
  const column = (rate: number): number => Math.round(rate * (CHART_WIDTH - 1));
  const [low, rate, high] = [column(interval[0]), column(passRate), column(interval[1])];
  return `${" ".repeat(low)}${"─".repeat(rate - low)}●${"─".repeat(high - rate)}`;
}
