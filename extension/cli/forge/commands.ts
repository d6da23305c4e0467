import type { Command } from "commander";
import { addForgeCommand } from "./forge";
import { addMeasureCommand } from "./measure";
import { addPlanCommand } from "./plan";
import { addProposalCommands } from "./proposals";

export function addForgeCommands(program: Command): void {
  addPlanCommand(program);
  addForgeCommand(program);
  addMeasureCommand(program);
  addProposalCommands(program);
}
