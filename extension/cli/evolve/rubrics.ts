import colors from "picocolors";
import { printable } from "../../core/use-cases/common";
import {
  addRubric,
  ensureRubricsFile,
  readRubrics,
  RUBRICS_FILE,
} from "../../core/use-cases/evolve";
import type { CliCommand } from "../command";
import { lines, titled } from "../format";

export function addCommands(program: CliCommand): void {
  const parent = program
    .command("rubrics")
    .description("what Evolution's reviewers hold each child to");

  parent.define("list", "show the rubrics in use").perform(async ({ workspace }) => {
    const rubrics = await readRubrics(workspace);
    const blocks = rubrics.map(({ name, text }) => titled(colors.bold(name), [printable(text)]));
    return { json: { rubrics }, text: lines(...blocks) };
  });

  parent
    .define("init", `write the defaults to ${RUBRICS_FILE}, unless it exists`)
    .perform(async ({ workspace }) => {
      const path = workspace.relative(await ensureRubricsFile(workspace));
      return { json: { path }, text: `Edit the rubrics in ${path}.` };
    });

  parent
    .define("add <reason>", "turn the reason for a rejection into a rubric")
    .perform(async ({ workspace }, reason: string) => {
      const rubric = await addRubric(workspace, reason);
      return {
        json: { rubrics: [rubric] },
        text: `${RUBRICS_FILE} now has the rubric ${rubric.name}.`,
      };
    });
}
