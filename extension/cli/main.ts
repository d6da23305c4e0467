import { Command, CommanderError } from "commander";
import { systemCode } from "../core/workspace/errors";
import { VERSION } from "../core/workspace/version";
import { EXIT, reportFailure } from "./perform";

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

const program = new Command("envwright")
  .description("Build, verify and improve training environments for terminal agents.")
  .version(VERSION)
  .configureOutput({ outputError: () => undefined })
  .exitOverride();

// A reader such as `head` may close the pipe early, which is no fault.
process.stdout.on("error", (error) => {
  if (systemCode(error) !== "EPIPE") throw error;
});

/** Loads no more groups than it takes to find the command, which keeps the start short. */
async function main(): Promise<void> {
  for (const load of GROUPS) {
    (await load())(program);
    if (program.commands.some((command) => command.name() === process.argv[2])) break;
  }
  await program.parseAsync();
}

main().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) throw error;
  if (error.exitCode === 0) return;
  process.exitCode = EXIT.couldNotBeDone;
  if (error.code === "commander.help") return;
  reportFailure(
    {
      code: "usage",
      message: error.message.replace(/^error: /, ""),
      remedy: 'See "envwright --help", or "envwright COMMAND --help".',
    },
    { json: process.argv.includes("--json") },
  );
});
