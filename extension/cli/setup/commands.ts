import type { Command } from "commander";
import { addCleanCommand } from "./clean";
import { addDoctorCommand } from "./doctor";

export function addSetupCommands(program: Command): void {
  addDoctorCommand(program);
  addCleanCommand(program);
}
