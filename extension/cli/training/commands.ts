import type { Command } from "commander";
import { addConnectCommand } from "./connect";
import { addScheduleCommand } from "./schedule";
import { addServeCommand } from "./serve";

export function addTrainingCommands(program: Command): void {
  addScheduleCommand(program);
  addServeCommand(program);
  addConnectCommand(program);
}
