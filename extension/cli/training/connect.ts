import { connectTask } from "../../core/use-cases/serve";
import { printable, quote } from "../../core/use-cases/common";
import { newTaskFolder } from "../../core/use-cases/authoring";
import type { CliCommand } from "../command";
import { shownPath } from "../format";

export function addCommands(program: CliCommand): void {
  program
    .define("connect <url> <name>", "create a task that is played on an OpenEnv server")
    .option("--token-variable <name>", "the host variable that holds the server's token")
    .perform(
      async (
        { workspace, operation },
        url: string,
        name: string,
        options: { tokenVariable?: string },
      ) => {
        const { tokenVariable } = options;
        const folder = await newTaskFolder(workspace, name);
        const entry = { url, token_variable: tokenVariable };
        await connectTask(workspace, { folder, entry }, operation.signal);
        const created = shownPath(folder);
        const allow = tokenVariable ? ` --allow-env ${tokenVariable}` : "";
        return {
          json: { path: workspace.relative(folder) },
          text: printable(
            `Created ${created}. State the goal in its instruction.md, then try "envwright run ${quote(created)} --policy model:NAME${allow}".`,
          ),
        };
      },
    );
}
