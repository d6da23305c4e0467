import type { Command } from "commander";
import { addReviewCommand } from "./review";
import { addVerifyCommand } from "./verify";

export function addVerificationCommands(program: Command): void {
  addVerifyCommand(program);
  addReviewCommand(program);
}
