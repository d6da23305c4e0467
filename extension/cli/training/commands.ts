import type { Command } from "commander";
import { addScheduleCommand } from "./schedule";

export function addTrainingCommands(program: Command): void {
  addScheduleCommand(program);
}
