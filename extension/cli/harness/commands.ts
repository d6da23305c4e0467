import type { CliCommand } from "../command";
import { addAuthoring } from "./authoring";
import { addCheck } from "./check";
import { addCoevolve } from "./coevolve";
import { addRig } from "./rig";
import { addSkills } from "./skills";
import { addPreview } from "./preview";

export function addHarnessCommands(program: CliCommand): void {
  const harness = program
    .command("harness")
    .description("reshape a task from outside, with Stages, Contracts and Chains");
  addAuthoring(harness);
  addCheck(harness);
  addPreview(harness);
  addRig(program);
  addSkills(program);
  addCoevolve(program);
}
