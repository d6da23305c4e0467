import type { Command } from "commander";
import { addRatesCommand } from "./rates";
import { addRegradeCommand } from "./regrade";
import { addRunCommand } from "./run";
import { addRunsCommands } from "./runs";
import { addTraceCommand } from "./trace";

export function addRolloutCommands(program: Command): void {
  addRunCommand(program);
  addTraceCommand(program);
  addRunsCommands(program);
  addRatesCommand(program);
  addRegradeCommand(program);
}
