import type { CliCommand } from "../command";
import { addForgeCommand } from "./forge";
import { addMeasureCommand } from "./measure";
import { addPlanCommand } from "./plan";
import { addProposalCommands } from "./proposals";

export function addForgeCommands(program: CliCommand): void {
  addPlanCommand(program);
  addForgeCommand(program);
  addMeasureCommand(program);
  addProposalCommands(program);
}
