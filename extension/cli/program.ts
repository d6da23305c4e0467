import { Command } from "commander";
import { VERSION } from "../core/workspace/version";

const GROUPS: (() => Promise<(program: Command) => void>)[] = [
  async () => (await import("./verify/commands")).addVerificationCommands,
  async () => (await import("./rollouts/commands")).addRolloutCommands,
  async () => (await import("./authoring/commands")).addAuthoringCommands,
  async () => (await import("./harness/commands")).addHarnessCommands,
  async () => (await import("./forge/commands")).addForgeCommands,
  async () => (await import("./evolve/commands")).addEvolveCommands,
  async () => (await import("./training/commands")).addTrainingCommands,
  async () => (await import("./setup/commands")).addSetupCommands,
];

/** Loads no more groups than it takes to find the `wanted` command, which keeps the start short. */
export async function createProgram(wanted?: string): Promise<Command> {
  const program = new Command("envwright")
    .description("Build, verify and improve training environments for terminal agents.")
    .version(VERSION)
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  for (const load of GROUPS) {
    (await load())(program);
    if (program.commands.some((command) => command.name() === wanted)) break;
  }
  return program;
}
