import type { Command } from "commander";
import { addConnectCommand } from "./connect";
import { addExportCommands } from "./export";
import { addScheduleCommand } from "./schedule";
import { addServeCommand } from "./serve";

export function addTrainingCommands(program: Command): void {
  addExportCommands(program);
  addScheduleCommand(program);
  addServeCommand(program);
  addConnectCommand(program);
}
