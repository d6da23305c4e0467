import { Command, CommanderError } from "commander";
import { systemCode } from "../core/workspace/errors";
import { VERSION } from "../core/workspace/version";
import { addAuthoringCommands } from "./authoring/commands";
import { addEvolveCommands } from "./evolve/commands";
import { addForgeCommands } from "./forge/commands";
import { addHarnessCommands } from "./harness/commands";
import { EXIT, reportFailure } from "./perform";
import { addRolloutCommands } from "./rollouts/commands";
import { addSetupCommands } from "./setup/commands";
import { addTrainingCommands } from "./training/commands";
import { addVerificationCommands } from "./verify/commands";

const program = new Command("envwright")
  .description("Build, verify and improve training environments for terminal agents.")
  .version(VERSION)
  .configureOutput({ outputError: () => undefined })
  .exitOverride();

addVerificationCommands(program);
addAuthoringCommands(program);
addRolloutCommands(program);
addHarnessCommands(program);
addForgeCommands(program);
addEvolveCommands(program);
addTrainingCommands(program);
addSetupCommands(program);

// A reader such as `head` may close the pipe early, which is no fault.
process.stdout.on("error", (error) => {
  if (systemCode(error) !== "EPIPE") throw error;
});

program.parseAsync().catch((error: unknown) => {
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
