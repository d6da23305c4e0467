import type { Command } from "commander";
import { addEvolveCommand } from "./evolve";
import { addLineageCommand } from "./lineage";
import { addRubricCommands } from "./rubrics";

export function addEvolveCommands(program: Command): void {
  addEvolveCommand(program);
  addLineageCommand(program);
  addRubricCommands(program);
}
