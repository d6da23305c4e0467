import { type Command, Option } from "commander";
import {
  duplicateTask,
  newTask,
  renameTask,
  type TemplateName,
  TEMPLATES,
} from "../../core/use-cases/authoring";
import { quote } from "../../core/use-cases/common";
import { shownPath } from "../format";
import { type CommonOptions, defineCommand, perform } from "../perform";
import { addImportCommand } from "./import";
import { addLintCommand } from "./lint";
import { addShowCommand } from "./show";

export function addAuthoringCommands(program: Command): void {
  const templates = Object.entries(TEMPLATES).map(
    ([name, { description }]) => `  ${name.padEnd(12)}${description}`,
  );

  defineCommand(program, "new <name>", "create a task in tasks/NAME, or at the path given")
    .addOption(
      new Option("-t, --template <name>", "what to start from")
        .choices(Object.keys(TEMPLATES))
        .default("shell"),
    )
    .addHelpText("after", `\nTemplates:\n${templates.join("\n")}`)
    .action((name: string, options: CommonOptions & { template: TemplateName }) =>
      perform(options, async ({ workspace }) => {
        const folder = await newTask(workspace, name, options.template);
        const shown = shownPath(folder);
        return {
          json: { path: workspace.relative(folder), template: options.template },
          text: `Created ${shown}. Edit it, then check it with "envwright verify ${quote(shown)}".`,
        };
      }),
    );

  defineCommand(
    program,
    "duplicate <task> <name>",
    "copy a task beside itself, or to the path given",
  ).action((task: string, name: string, options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const folder = await duplicateTask(workspace, task, name);
      return { json: { path: workspace.relative(folder) }, text: `Created ${shownPath(folder)}.` };
    }),
  );

  defineCommand(
    program,
    "rename <task> <name>",
    "rename a task, in its children, harnesses and reviews too",
  ).action((task: string, name: string, options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const { folder, updated } = await renameTask(workspace, workspace.locate(task), name);
      const lines = updated.map((file) => `Updated ${shownPath(file)}.`);
      return {
        json: {
          path: workspace.relative(folder),
          updated: updated.map((file) => workspace.relative(file)),
        },
        text: [`Renamed to ${shownPath(folder)}.`, ...lines].join("\n"),
      };
    }),
  );

  addImportCommand(program);
  addShowCommand(program);
  addLintCommand(program);
}
