import type { Command } from "commander";
import { addPlanCommand } from "./plan";
import { addProposalCommands } from "./proposals";

export function addForgeCommands(program: Command): void {
  addPlanCommand(program);
  addProposalCommands(program);
}
