import type { Command } from "commander";
import { addVerifyCommand } from "./verify";

export function addVerificationCommands(program: Command): void {
  addVerifyCommand(program);
}
