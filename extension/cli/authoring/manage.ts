import path from "node:path";
import { type Command, Option } from "commander";
import { duplicateTask, renameTask } from "../../core/task/manage";
import { createTask, type TemplateName, TEMPLATES } from "../../core/task/templates/templates";
import { requireTaskName } from "../../core/task/write";
import { printable } from "../../core/use-cases/common";
import { type CommonOptions, defineCommand, perform } from "../perform";

export function addManageCommands(program: Command): void {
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
        const folder = await placeFor(name, workspace.resolve("tasks"), workspace.locate("."));
        await createTask(folder, options.template);
        const created = workspace.relative(folder);
        return {
          json: { path: created, template: options.template },
          text: printable(
            `Created ${created}. Edit it, then check it with "envwright verify ${created}".`,
          ),
        };
      }),
    );

  defineCommand(
    program,
    "duplicate <task> <name>",
    "copy a task beside itself, or to the path given",
  ).action((task: string, name: string, options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const original = workspace.locate(task);
      const folder = await placeFor(name, path.dirname(original), workspace.locate("."));
      await duplicateTask(workspace, original, folder);
      const created = workspace.relative(folder);
      return { json: { path: created }, text: printable(`Created ${created}.`) };
    }),
  );

  defineCommand(
    program,
    "rename <task> <name>",
    "rename a task, in its children, harnesses and reviews too",
  ).action((task: string, name: string, options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const renamed = await renameTask(workspace, workspace.locate(task), name);
      const json = {
        path: workspace.relative(renamed.folder),
        updated: renamed.updated.map((file) => workspace.relative(file)),
      };
      const lines = [`Renamed to ${json.path}.`, ...json.updated.map((file) => `Updated ${file}.`)];
      return { json, text: printable(lines.join("\n")) };
    }),
  );
}

/** A bare name goes in `home`. Anything with a slash is a path. */
export async function placeFor(given: string, home: string, root: string): Promise<string> {
  if (/[/\\]/.test(given)) return path.resolve(root, given);
  await requireTaskName(path.join(home, given), given);
  return path.join(home, given);
}
