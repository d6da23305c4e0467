import type { Command } from "commander";
import { addImportCommand } from "./import";
import { addLintCommand } from "./lint";
import { addManageCommands } from "./manage";
import { addShowCommand } from "./show";

export function addAuthoringCommands(program: Command): void {
  addManageCommands(program);
  addImportCommand(program);
  addShowCommand(program);
  addLintCommand(program);
}
