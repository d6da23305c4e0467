import type { CliCommand } from "../command";
import { addReviewCommand } from "./review";
import { addVerifyCommand } from "./verify";

export function addVerificationCommands(program: CliCommand): void {
  addVerifyCommand(program);
  addReviewCommand(program);
}
