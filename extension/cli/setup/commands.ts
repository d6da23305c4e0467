import type { Command } from "commander";
import { addCleanCommand } from "./clean";
import { addDemoCommand } from "./demo";
import { addDoctorCommand } from "./doctor";

export function addSetupCommands(program: Command): void {
  addDemoCommand(program);
  addDoctorCommand(program);
  addCleanCommand(program);
}
