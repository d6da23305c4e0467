import type { Command } from "commander";
import colors from "picocolors";
import { importTasks } from "../../core/use-cases/authoring";
import { plural, printable } from "../../core/use-cases/common";
import { type CommonOptions, defineCommand, EXIT, perform } from "../perform";
import { describeFailure } from "../remedies";

export function addImportCommand(program: Command): void {
  defineCommand(program, "import <path>", "import a Terminal-Bench 1 task, or a folder of them")
    .option("--out <folder>", "where the new tasks go, if not in the workspace's tasks/")
    .action((source: string, options: CommonOptions & { out?: string }) =>
      perform(options, async ({ workspace, operation }) => {
        const result = await importTasks(workspace, { source, out: options.out }, operation);
        const imported = result.imported.map(({ folder, notes }) => ({
          path: workspace.relative(folder),
          notes,
        }));
        const skipped = result.skipped.map(({ source, failure }) => ({
          path: workspace.relative(source),
          reason: describeFailure(failure),
        }));
        const lines = [
          ...imported.map(
            ({ path, notes }) =>
              `${colors.green("imported")} ${printable([path, ...notes].join("\n  "))}`,
          ),
          ...skipped.map(
            ({ path, reason }) => `${colors.red("skipped")}  ${printable(`${path}\n  ${reason}`)}`,
          ),
          `${plural(imported.length, "task")} imported, ${skipped.length} skipped.`,
        ];
        const shortfall = imported.length ? EXIT.judgedFailed : EXIT.couldNotBeDone;
        return {
          json: { imported, skipped },
          text: lines.join("\n"),
          exit: skipped.length ? shortfall : EXIT.done,
        };
      }),
    );
}
