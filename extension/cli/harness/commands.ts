import type { Command } from "commander";

export function addHarnessCommands(_program: Command): void {
  return;
}
