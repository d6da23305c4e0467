import type { DecisionKind } from "../../core/review/decisions";
import { describeFilter, readBatch, selectRows } from "../../core/use-cases/batch";
import { plural, printable, SETTINGS_FILE } from "../../core/use-cases/common";
import {
  decideOn,
  diffTasks,
  lowerRule,
  reopenTasks,
  reportRejections,
  unwaive,
  waive,
} from "../../core/use-cases/review";
import { type CliCommand, type Context, usageError } from "../command";
import { formatDiff } from "../format";
import { type FilterFlags, filterOf, filterOptions } from "./batch-options";
import { addList } from "./list";

type DecisionFlags = Partial<Record<"note" | "rule" | "duplicateOf", string>> &
  Omit<FilterFlags, "rule">;

const DECIDING: [string, DecisionKind, string][] = [
  ["approve", "approved", "approve tasks as they are now"],
  ["reject", "rejected", "reject tasks, and their identical copies"],
  ["needs-fix", "needs-fix", "send tasks back for a fix"],
];

export function addCommands(program: CliCommand): void {
  const review = program.command("review").description("work through incoming bundles");
  addList(review);
  addDecisions(review);
  addWaivers(review);
  addReports(review);
}

function addDecisions(review: CliCommand): void {
  for (const [name, decision, description] of DECIDING) {
    const command = review
      .define(`${name} <paths...>`, description)
      .option("--note <text>", "why")
      .option("--rule <rule>", "only the tasks that this rule finds fault with")
      .with(filterOptions);
    if (decision === "rejected")
      command.option(
        "--duplicate-of <task>",
        "keep that task, which a rejection of its copy would bar",
      );
    command.perform(async (context, given: string[], options: DecisionFlags) => {
      const paths = await picked(context, given, options);
      const { decided, copies } = await decideOn(context.workspace, {
        ...options,
        paths,
        decision,
      });
      const keep = "To keep one of them, reject the others with --duplicate-of.";
      const also = `\nThat also bars these identical copies: ${copies.join(", ")}. ${keep}`;
      return {
        json: { tasks: decided.map((path) => ({ path, decision })), copies },
        text: printable(
          `${plural(decided.length, "task")} marked ${decision}.${copies.length ? also : ""}`,
        ),
      };
    });
  }
  review
    .define("reopen <paths...>", "take decisions back")
    .perform(async ({ workspace }, paths: string[]) => {
      const tasks = (await reopenTasks(workspace, paths)).reopened.map((path) => ({
        path,
        decision: null,
      }));
      return { json: { tasks }, text: `${plural(tasks.length, "task")} reopened.` };
    });
}

async function picked(
  { workspace, operation }: Context,
  paths: string[],
  { rule: _rule, ...flags }: DecisionFlags,
): Promise<string[]> {
  const filter = filterOf(flags);
  const chosen = describeFilter(filter);
  if (!chosen && flags.since === undefined) return paths;
  const batch = await readBatch(workspace, { paths, earlier: flags.since }, operation);
  const rows = selectRows(batch, filter);
  if (rows.length) return rows.map(({ folder }) => folder);
  throw usageError(`None of these tasks has ${chosen}.`, 'See "envwright review".');
}

function addWaivers(review: CliCommand): void {
  review
    .define("waive <finding> <paths...>", "let a warning pass, by its id or its rule")
    .requiredOption("--reason <text>", "why it does no harm")
    .perform(async ({ workspace }, which: string, paths: string[], options: { reason: string }) => {
      const { waived: tasks } = await waive(workspace, { paths, which, reason: options.reason });
      const waived = tasks.flatMap(({ path, waivers }) =>
        waivers.map(({ message }) => `Waived in ${path}: ${message}`),
      );
      return { json: { tasks }, text: printable(waived.join("\n")) };
    });
  review
    .define("unwaive <finding> <paths...>", "take waivers back")
    .perform(async ({ workspace }, which: string, paths: string[]) => {
      const { removed } = await unwaive(workspace, paths, which);
      return { json: { removed }, text: `${plural(removed, "waiver")} taken back.` };
    });
  review
    .define("lower <rule>", "make a rule's warnings notes, for the whole workspace")
    .option("--off", "hide them altogether")
    .perform(async ({ workspace }, rule: string, options: { off?: boolean }) => {
      const level = options.off ? "off" : "info";
      await lowerRule(workspace, rule, level);
      return {
        json: { rule, level },
        text: `${rule} is now "${level}" in ${SETTINGS_FILE}. Failures stay failures.`,
      };
    });
}

function addReports(review: CliCommand): void {
  review
    .define("diff <task> [other]", "show how a task differs from its parent, or from another")
    .perform(async ({ workspace }, task: string, other: string | undefined) => {
      const json = await diffTasks(workspace, task, other);
      return { json, text: formatDiff(json.diff) || "They are the same." };
    });
  review
    .define("export [paths...]", "list what was rejected or needs a fix, with the evidence")
    .option("--out <file>", "write Markdown to this file, or JSON to a .json file")
    .perform(async ({ workspace }, paths: string[], options: { out?: string }) => {
      const { rejections, markdown } = await reportRejections(workspace, paths, options.out);
      const written = `Wrote ${plural(rejections.length, "bundle")} to ${options.out ?? ""}.`;
      return { json: { rejections }, text: options.out ? written : markdown.trimEnd() };
    });
}
