import type { Command } from "commander";
import { addProbesCommand } from "./probes";
import { addReviewCommand } from "./review";
import { addVerifyCommand } from "./verify";

export function addVerificationCommands(program: Command): void {
  addVerifyCommand(program);
  addProbesCommand(program);
  addReviewCommand(program);
}
