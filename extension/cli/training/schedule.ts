import { InvalidArgumentError, Option } from "commander";
import colors from "picocolors";
import type { ScheduleStatus } from "../../core/training/schedule/schedule";
import type { Tally } from "../../core/training/schedule/scheduler";
import { schedule, type ScheduleInput } from "../../core/use-cases/schedule";
import { plural, printable, readNumber } from "../../core/use-cases/common";
import { type CliCommand, type Outcome, usageError } from "../command";
import { paragraphs, table } from "../format";
import { withAction } from "../remedies";

type ScheduleOptions = Pick<ScheduleInput, "report" | "task" | "reset"> & { flagged?: boolean };

function tally(text: string): Tally {
  const [, wins = "", rollouts = ""] = /^([^/]+)\/([^/]+)$/.exec(text) ?? [];
  const [total = NaN, count = 0] = [readNumber(wins, "decimal"), readNumber(rollouts, "count")];
  if (count > 0 && total >= 0 && total <= count) return { total, count };
  throw new InvalidArgumentError("Give the wins and the rollouts, as in 7/8.");
}

export function addCommands(program: CliCommand): void {
  program
    .define("schedule <root>", "give a lineage's current task, and take its rewards")
    .option("--report <wins/n>", "the sum of the rewards of n rollouts, as in 7/8", tally)
    .option("--task <task>", "with --report: count them only if this is still the current task")
    .addOption(new Option("--reset", "go back to the root").conflicts("report"))
    .option("--flagged", "also tasks with warnings that nobody has waived")
    .perform(async ({ workspace, operation }, root: string, options: ScheduleOptions) => {
      if (options.task !== undefined && !options.report)
        throw usageError("--task names the task of a report.", "Add --report WINS/N.");
      const input = { ...options, root, takesFlagged: options.flagged };
      return outcomeOf(await schedule(workspace, input, operation));
    });
}

function outcomeOf(status: ScheduleStatus): Outcome {
  const { task, generation, finished, updates, pending, stall, tasks, warnings } = status;
  const waiting = pending ? `, and ${plural(pending, "reward")} toward the next` : "";
  const rows = tasks.map((each) => [String(each.generation), printable(each.path), each.state]);
  const text = paragraphs(
    finished
      ? "The lineage is finished."
      : `Train on ${colors.bold(printable(task))}, generation ${generation}. It has had ${plural(updates, "update")}${waiting}.`,
    table(["Generation", "Task", "State"], rows),
    ...tasks.map(
      ({ path, reason, action }) =>
        reason && printable(`${path} is barred. ${withAction(reason, action)}`),
    ),
    ...warnings.map((warning) => colors.yellow(printable(`Warning for ${task}: ${warning}`))),
    stall && colors.yellow(`Stalled: ${printable(stall)}`),
  );
  return { json: status, text };
}
