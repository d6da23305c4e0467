import type { Command } from "commander";
import colors from "picocolors";
import { printable } from "../../core/use-cases/common";
import {
  addRubric,
  ensureRubricsFile,
  readRubrics,
  RUBRICS_FILE,
} from "../../core/use-cases/evolve";
import { indent } from "../format";
import { type CommonOptions, defineCommand, perform } from "../perform";

export function addRubricCommands(program: Command): void {
  const parent = program
    .command("rubrics")
    .description("what Evolution's reviewers hold each child to");

  defineCommand(parent, "list", "show the rubrics in use").action((options: CommonOptions) =>
    perform(options, async ({ workspace }) => {
      const rubrics = await readRubrics(workspace);
      const lines = rubrics.map(
        ({ name, text }) => `${colors.bold(name)}\n${indent(printable(text), 2)}`,
      );
      return { json: { rubrics }, text: lines.join("\n") };
    }),
  );

  defineCommand(parent, "init", `write the defaults to ${RUBRICS_FILE}, unless it exists`).action(
    (options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const path = workspace.relative(await ensureRubricsFile(workspace));
        return { json: { path }, text: `Edit the rubrics in ${path}.` };
      }),
  );

  defineCommand(parent, "add <reason>", "turn the reason for a rejection into a rubric").action(
    (reason: string, options: CommonOptions) =>
      perform(options, async ({ workspace }) => {
        const rubric = await addRubric(workspace, reason);
        return {
          json: { rubrics: [rubric] },
          text: `${RUBRICS_FILE} now has the rubric ${rubric.name}.`,
        };
      }),
  );
}
