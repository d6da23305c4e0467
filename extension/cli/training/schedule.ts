import { type Command, InvalidArgumentError, Option } from "commander";
import colors from "picocolors";
import { resolveTasks } from "../../core/task/discover";
import { Genealogy, type Lineage } from "../../core/training/lineage";
import {
  readStanding,
  reportRewards,
  resetSchedule,
  type Standing,
} from "../../core/training/schedule";
import type { Tally } from "../../core/training/scheduler";
import { EnvwrightError, plural, printable } from "../../core/use-cases/common";
import { table } from "../format";
import { type CommonOptions, type Context, defineCommand, type Outcome, perform } from "../perform";

interface ScheduleOptions extends CommonOptions {
  report?: Tally;
  task?: string;
  reset?: boolean;
}

function tally(text: string): Tally {
  const [, total, count] = (/^\s*(\d+(?:\.\d+)?)\s*\/\s*(\d{1,9})\s*$/.exec(text) ?? []).map(
    Number,
  );
  if (total !== undefined && count && total <= count) return { total, count };
  throw new InvalidArgumentError("Give the wins and the rollouts, as in 7/8.");
}

export function addScheduleCommand(program: Command): void {
  defineCommand(program, "schedule <root>", "give a lineage's current task, and take its rewards")
    .option("--report <wins/n>", "the sum of the rewards of n rollouts, as in 7/8", tally)
    .option("--task <task>", "with --report: count them only if this is still the current task")
    .addOption(new Option("--reset", "go back to the root").conflicts("report"))
    .action((root: string, options: ScheduleOptions) =>
      perform(options, (context) => schedule(root, options, context)),
    );
}

async function schedule(
  root: string,
  options: ScheduleOptions,
  context: Context,
): Promise<Outcome> {
  const { workspace, operation } = context;
  const note = (message: string): void => operation.report({ type: "note", message });
  const { report, reset } = options;
  if (options.task !== undefined && !report) {
    throw new EnvwrightError("usage", "--task names the task of a report.", "Add --report WINS/N.");
  }
  const [folder, another] = await resolveTasks(workspace, [root]);
  if (!folder || another) {
    const remedy = "Name the folder of the lineage's first task.";
    throw new EnvwrightError("usage", `${root} holds several tasks.`, remedy);
  }
  const genealogy = await Genealogy.read(workspace, [folder]);
  const lineage = genealogy.lineageOf(folder);
  const [parent] = genealogy.ancestorsOf(folder);
  if (parent) {
    const isFound = genealogy.ancestorFolders(folder).length > 0;
    note(`The lineage starts here, without the ${isFound ? "" : "missing "}parent ${parent}.`);
  }

  if (!report) return outcomeOf(await (reset ? resetSchedule : readStanding)(workspace, lineage));
  const task = options.task === undefined ? undefined : memberPath(lineage, options.task, context);
  const standing = await reportRewards(workspace, lineage, { ...report, task });
  if (!standing.counted) {
    const why = standing.finished ? "the lineage is finished" : "that is not the current task";
    note(`The report was not counted: ${why}.`);
  }
  return outcomeOf(standing);
}

function memberPath(lineage: Lineage, given: string, { workspace }: Context): string {
  const member =
    lineage.find(({ path }) => path === workspace.relative(given)) ??
    lineage.find(({ name }) => name === given);
  if (member) return member.path;
  throw new EnvwrightError(
    "not-in-lineage",
    `${given} is not in the lineage of ${lineage[0].name}.`,
    'Give the "task" that the schedule handed out.',
  );
}

function outcomeOf(standing: Standing): Outcome {
  const { task, generation, finished, updates, pending, stall, tasks } = standing;
  const waiting = pending ? `, and ${plural(pending, "reward")} toward the next` : "";
  const rows = tasks.map((each) => [String(each.generation), printable(each.path), each.state]);
  const text = [
    finished
      ? "The lineage is finished."
      : `Train on ${colors.bold(printable(task))}, generation ${generation}. It has had ${plural(updates, "update")}${waiting}.`,
    table(["Generation", "Task", "State"], rows),
    stall && colors.yellow(`Stalled: ${printable(stall)}`),
  ];
  return { json: standing, text: text.filter(Boolean).join("\n\n") };
}
