import type { CliCommand } from "../command";
import { addAuthoring } from "./authoring";
import { addCheck } from "./check";
import { addPreview } from "./preview";

export function addCommands(program: CliCommand): void {
  const harness = program
    .command("harness")
    .description("reshape a task from outside, with Stages, Contracts and Chains");
  addAuthoring(harness);
  addCheck(harness);
  addPreview(harness);
}
