import type { CliCommand } from "../command";
import { addEvolveCommand } from "./evolve";
import { addLineageCommand } from "./lineage";
import { addRubricCommands } from "./rubrics";

export function addEvolveCommands(program: CliCommand): void {
  addEvolveCommand(program);
  addLineageCommand(program);
  addRubricCommands(program);
}
