import colors from "picocolors";
import { importTasks } from "../../core/use-cases/authoring";
import { plural, printable } from "../../core/use-cases/common";
import { type CliCommand, EXIT } from "../command";
import { lines } from "../format";
import { describeFailure } from "../remedies";

export function addCommands(program: CliCommand): void {
  program
    .define("import <path>", "import a Terminal-Bench 1 task, or a folder of them")
    .option("--out <folder>", "where the new tasks go, if not in the workspace's tasks/")
    .perform(async ({ workspace, operation }, source: string, options: { out?: string }) => {
      const result = await importTasks(workspace, { source, out: options.out }, operation);
      const imported = result.imported.map(({ folder, notes }) => ({
        path: workspace.relative(folder),
        notes,
      }));
      const skipped = result.skipped.map(({ source, failure }) => ({
        path: workspace.relative(source),
        reason: describeFailure(failure),
      }));
      const text = lines(
        ...imported.map(
          ({ path, notes }) =>
            `${colors.green("imported")} ${printable([path, ...notes].join("\n  "))}`,
        ),
        ...skipped.map(
          ({ path, reason }) => `${colors.red("skipped")}  ${printable(`${path}\n  ${reason}`)}`,
        ),
        `${plural(imported.length, "task")} imported, ${skipped.length} skipped.`,
      );
      const shortfall = imported.length ? EXIT.judgedFailed : EXIT.couldNotBeDone;
      return { json: { imported, skipped }, text, exit: skipped.length ? shortfall : EXIT.done };
    });
}
