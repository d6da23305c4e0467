import type { CliCommand } from "../command";
import { addConnectCommand } from "./connect";
import { addExportCommands } from "./export";
import { addScheduleCommand } from "./schedule";
import { addServeCommand } from "./serve";

export function addTrainingCommands(program: CliCommand): void {
  addExportCommands(program);
  addScheduleCommand(program);
  addServeCommand(program);
  addConnectCommand(program);
}
