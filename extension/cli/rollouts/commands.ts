import type { Command } from "commander";
import { addRunCommand } from "./run";
import { addTraceCommand } from "./trace";

export function addRolloutCommands(program: Command): void {
  addRunCommand(program);
  addTraceCommand(program);
}
