import type { Command } from "commander";
import type { DecisionKind } from "../../core/review/decisions";
import { compareFolders, unifiedDiff } from "../../core/review/proposals/changes";
import { plural, printable, SETTINGS_FILE } from "../../core/use-cases/common";
import {
  decideOn,
  lowerRule,
  readQueue,
  reopenTasks,
  reportRejections,
  tasksToCompare,
  unwaive,
  waive,
} from "../../core/use-cases/review";
import { formatDiff } from "../format";
import { type CommonOptions, defineCommand, perform } from "../perform";
import { queueOutcome } from "./queue-text";

type DecisionFlags = Partial<Record<"note" | "rule" | "duplicateOf", string>>;

const DECIDING: [string, DecisionKind, string][] = [
  ["approve", "approved", "approve tasks as they are now"],
  ["reject", "rejected", "reject tasks, and their identical copies"],
  ["needs-fix", "needs-fix", "send tasks back for a fix"],
];

export function addReviewCommand(program: Command): void {
  const review = program.command("review").description("work through incoming bundles");
  const list = review.command("list [paths...]", { isDefault: true });
  list
    .description("show what waits, grouped by finding")
    .option("--json", "print the result as one JSON document")
    .action((paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => queueOutcome(await readQueue(workspace, paths))),
    );
  addDecisions(review);
  addWaivers(review);
  addReports(review);
}

function addDecisions(review: Command): void {
  for (const [name, decision, description] of DECIDING) {
    const command = defineCommand(review, `${name} <paths...>`, description)
      .option("--note <text>", "why")
      .option("--rule <rule>", "only the tasks that this rule finds fault with");
    if (decision === "rejected")
      command.option(
        "--duplicate-of <task>",
        "keep that task, which a rejection of its copy would bar",
      );
    command.action((paths: string[], options: CommonOptions & DecisionFlags) =>
      perform(options, async ({ workspace }) => {
        const { decided, copies } = await decideOn(workspace, { ...options, paths, decision });
        const keep = "To keep one of them, reject the others with --duplicate-of.";
        const also = `\nThat also bars these identical copies: ${copies.join(", ")}. ${keep}`;
        return {
          json: { tasks: decided.map((path) => ({ path, decision })), copies },
          text: printable(
            `${plural(decided.length, "task")} marked ${decision}.${copies.length ? also : ""}`,
          ),
        };
      }),
    );
  }
  defineCommand(review, "reopen <paths...>", "take decisions back").action(
    (paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const tasks = (await reopenTasks(workspace, paths)).map((path) => ({
          path,
          decision: null,
        }));
        return { json: { tasks }, text: `${plural(tasks.length, "task")} reopened.` };
      }),
  );
}

function addWaivers(review: Command): void {
  defineCommand(review, "waive <finding> <paths...>", "let a warning pass, by its id or its rule")
    .requiredOption("--reason <text>", "why it does no harm")
    .action((which: string, paths: string[], options: CommonOptions & { reason: string }) =>
      perform(options, async ({ workspace }) => {
        const tasks = await waive(workspace, { paths, which, reason: options.reason });
        const lines = tasks.flatMap(({ path, waivers }) =>
          waivers.map(({ message }) => `Waived in ${path}: ${message}`),
        );
        return { json: { tasks }, text: printable(lines.join("\n")) };
      }),
    );
  defineCommand(review, "unwaive <finding> <paths...>", "take waivers back").action(
    (which: string, paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const removed = await unwaive(workspace, paths, which);
        return { json: { removed }, text: `${plural(removed, "waiver")} taken back.` };
      }),
  );
  defineCommand(review, "lower <rule>", "make a rule's warnings notes, for the whole workspace")
    .option("--off", "hide them altogether")
    .action((rule: string, options: CommonOptions & { off?: boolean }) =>
      perform(options, async ({ workspace }) => {
        const level = options.off ? "off" : "info";
        await lowerRule(workspace, rule, level);
        return {
          json: { rule, level },
          text: `${rule} is now "${level}" in ${SETTINGS_FILE}. Failures stay failures.`,
        };
      }),
    );
}

function addReports(review: Command): void {
  defineCommand(
    review,
    "diff <task> [other]",
    "show how a task differs from its parent, or from another",
  ).action((task: string, other: string | undefined, options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const { before, after } = await tasksToCompare(workspace, task, other);
      const changes = await compareFolders(before, after);
      const diff = await unifiedDiff(changes);
      const files = changes.map(({ path, kind }) => ({ path, kind }));
      return {
        json: { base: workspace.relative(before), files, diff },
        text: formatDiff(diff) || "They are the same.",
      };
    }),
  );
  defineCommand(
    review,
    "export [paths...]",
    "list what was rejected or needs a fix, with the evidence",
  )
    .option("--out <file>", "write Markdown to this file, or JSON to a .json file")
    .action((paths: string[], options: CommonOptions & { out?: string }) =>
      perform(options, async ({ workspace }) => {
        const { rejections, markdown } = await reportRejections(workspace, paths, options.out);
        const written = `Wrote ${plural(rejections.length, "bundle")} to ${options.out ?? ""}.`;
        return {
          json: { rejections },
          text: options.out ? written : markdown.trimEnd(),
        };
      }),
    );
}
