import type { Command } from "commander";
import { decide, reopen } from "../../core/review/decide";
import type { DecisionKind } from "../../core/review/decisions";
import { requireParent } from "../../core/review/parent";
import { compareFolders, unifiedDiff } from "../../core/review/proposals/changes";
import { rejectionsMarkdown, rejectionsOf, writeRejections } from "../../core/review/rejections";
import { findDuplicates, groupByFinding, readBundles } from "../../core/review/triage";
import { lowerRule, unwaive, waive } from "../../core/review/waive";
import { resolveTasks } from "../../core/task/discover";
import { requireTaskFolder } from "../../core/task/task";
import { EnvwrightError, plural, printable } from "../../core/use-cases/common";
import { SETTINGS_FILE } from "../../core/workspace/settings";
import type { Workspace } from "../../core/workspace/workspace";
import { formatDiff } from "../format";
import { type CommonOptions, defineCommand, perform } from "../perform";
import { queueOutcome } from "./queue-text";

const DECIDING: [string, DecisionKind, string][] = [
  ["approve", "approved", "approve tasks as they are now"],
  ["reject", "rejected", "reject tasks as they are now"],
  ["needs-fix", "needs-fix", "send tasks back for a fix"],
];

export function addReviewCommand(program: Command): void {
  const review = program.command("review").description("work through incoming bundles");
  const list = review.command("list [paths...]", { isDefault: true });
  list
    .description("show what waits, grouped by finding")
    .option("--json", "print the result as one JSON document")
    .action((paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const folders = await tasksAt(workspace, paths);
        const [bundles, duplicates] = await Promise.all([
          readBundles(workspace, folders),
          findDuplicates(workspace, folders),
        ]);
        return queueOutcome(bundles, duplicates);
      }),
    );
  addDecisions(review);
  addWaivers(review);
  addReports(review);
}

function tasksAt(workspace: Workspace, paths: string[]): Promise<string[]> {
  return resolveTasks(workspace, paths.length ? paths : ["."]);
}

function addDecisions(review: Command): void {
  for (const [name, decision, description] of DECIDING) {
    defineCommand(review, `${name} <paths...>`, description)
      .option("--note <text>", "why")
      .option("--rule <rule>", "only the tasks that this rule finds fault with")
      .action((paths: string[], options: CommonOptions & { note?: string; rule?: string }) =>
        perform(options, async ({ workspace }) => {
          const all = await tasksAt(workspace, paths);
          const folders = options.rule ? await faultedBy(workspace, all, options.rule) : all;
          await decide(workspace, folders, decision, options);
          const tasks = folders.map((folder) => ({ path: workspace.relative(folder), decision }));
          return { json: { tasks }, text: `${plural(tasks.length, "task")} marked ${decision}.` };
        }),
      );
  }
  defineCommand(review, "reopen <paths...>", "take decisions back").action(
    (paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const folders = await tasksAt(workspace, paths);
        await reopen(workspace, folders);
        const tasks = folders.map((folder) => ({
          path: workspace.relative(folder),
          decision: null,
        }));
        return { json: { tasks }, text: `${plural(tasks.length, "task")} reopened.` };
      }),
  );
}

async function faultedBy(workspace: Workspace, folders: string[], rule: string): Promise<string[]> {
  const groups = groupByFinding(await readBundles(workspace, folders)).filter(
    (group) => group.rule === rule,
  );
  const faulted = new Set(groups.flatMap(({ bundles }) => bundles.map(({ folder }) => folder)));
  if (faulted.size) return [...faulted];
  throw new EnvwrightError(
    "no-such-finding",
    `None of these tasks has an open finding "${rule}".`,
    '"envwright review" lists the rules that apply.',
  );
}

function addWaivers(review: Command): void {
  defineCommand(review, "waive <finding> <paths...>", "let a warning pass, by its id or its rule")
    .requiredOption("--reason <text>", "why it does no harm")
    .action((which: string, paths: string[], options: CommonOptions & { reason: string }) =>
      perform(options, async ({ workspace }) => {
        const waived = await waive(
          workspace,
          await tasksAt(workspace, paths),
          which,
          options.reason,
        );
        const tasks = waived.map(({ folder, waivers }) => ({
          path: workspace.relative(folder),
          waivers,
        }));
        const lines = tasks.flatMap(({ path, waivers }) =>
          waivers.map(({ message }) => `Waived in ${path}: ${message}`),
        );
        return { json: { tasks }, text: printable(lines.join("\n")) };
      }),
    );
  defineCommand(review, "unwaive <finding> <paths...>", "take waivers back").action(
    (which: string, paths: string[], options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const removed = await unwaive(workspace, await tasksAt(workspace, paths), which);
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
      const folder = workspace.locate(task);
      await requireTaskFolder(folder);
      const base =
        other === undefined ? await requireParent(workspace, folder) : workspace.locate(other);
      await requireTaskFolder(base);
      const changes = await compareFolders(base, folder);
      const diff = await unifiedDiff(changes);
      const files = changes.map(({ path, kind }) => ({ path, kind }));
      return {
        json: { base: workspace.relative(base), files, diff },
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
        const bundles = await readBundles(workspace, await tasksAt(workspace, paths));
        const unread = bundles.find(({ failure }) => failure)?.failure;
        if (unread) throw EnvwrightError.from(unread);
        const rejections = rejectionsOf(bundles);
        if (options.out) await writeRejections(workspace.locate(options.out), bundles);
        const written = `Wrote ${plural(rejections.length, "bundle")} to ${options.out ?? ""}.`;
        return {
          json: { rejections },
          text: options.out ? written : rejectionsMarkdown(bundles).trimEnd(),
        };
      }),
    );
}
