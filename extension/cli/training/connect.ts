import type { Command } from "commander";
import { connectTask } from "../../core/use-cases/serve";
import { printable } from "../../core/use-cases/common";
import { newTaskFolder } from "../../core/use-cases/authoring";
import { type CommonOptions, defineCommand, perform } from "../perform";

export function addConnectCommand(program: Command): void {
  defineCommand(
    program,
    "connect <url> <name>",
    "create a task that is played on an OpenEnv server",
  )
    .option("--token-variable <name>", "the host variable that holds the server's token")
    .action((url: string, name: string, options: CommonOptions & { tokenVariable?: string }) =>
      perform(options, async ({ workspace, operation }) => {
        const { tokenVariable } = options;
        const folder = await newTaskFolder(workspace, name);
        const entry = { url, token_variable: tokenVariable };
        await connectTask(workspace, { folder, entry }, operation.signal);
        const created = workspace.relative(folder);
        const allow = tokenVariable ? ` --allow-env ${tokenVariable}` : "";
        return {
          json: { path: created },
          text: printable(
            `Created ${created}. State the goal in its instruction.md, then try "envwright run ${created} --policy model:NAME${allow}".`,
          ),
        };
      }),
    );
}
