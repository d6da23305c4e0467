import type { Command } from "commander";

export function addRolloutCommands(_program: Command): void {
  return;
}
