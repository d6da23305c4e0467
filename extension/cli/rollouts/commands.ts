import type { CliCommand } from "../command";
import { addCompareCommand } from "./compare";
import { addRatesCommand } from "./rates";
import { addRegradeCommand } from "./regrade";
import { addRunCommand } from "./run";
import { addRunsCommands } from "./runs";
import { addTraceCommand } from "./trace";

export function addRolloutCommands(program: CliCommand): void {
  addRunCommand(program);
  addTraceCommand(program);
  addCompareCommand(program);
  addRunsCommands(program);
  addRatesCommand(program);
  addRegradeCommand(program);
}
