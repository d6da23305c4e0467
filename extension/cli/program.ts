import { VERSION } from "../core/use-cases/common";
import { CliCommand } from "./command";

interface Group {
  commands: string[];
  load: () => Promise<(program: CliCommand) => void>;
}

const GROUPS: Group[] = [
  {
    commands: ["verify", "review"],
    load: async () => (await import("./verify/commands")).addVerificationCommands,
  },
  {
    commands: ["run", "trace", "compare", "runs", "rates", "regrade"],
    load: async () => (await import("./rollouts/commands")).addRolloutCommands,
  },
  {
    commands: ["new", "duplicate", "rename", "import", "show", "lint"],
    load: async () => (await import("./authoring/commands")).addAuthoringCommands,
  },
  {
    commands: ["harness", "rig", "skills", "coevolve"],
    load: async () => (await import("./harness/commands")).addHarnessCommands,
  },
  {
    commands: ["plan", "forge", "measure", "proposals"],
    load: async () => (await import("./forge/commands")).addForgeCommands,
  },
  {
    commands: ["evolve", "lineage", "rubrics"],
    load: async () => (await import("./evolve/commands")).addEvolveCommands,
  },
  {
    commands: ["export", "export-chat", "schedule", "serve", "connect"],
    load: async () => (await import("./training/commands")).addTrainingCommands,
  },
  {
    commands: ["demo", "doctor", "clean"],
    load: async () => (await import("./setup/commands")).addSetupCommands,
  },
];

/** Loads only the group of the `wanted` command, which keeps the start short. Any other word loads all. */
export async function createProgram(wanted = ""): Promise<CliCommand> {
  const program = new CliCommand("envwright")
    .description("Build, verify and improve training environments for terminal agents.")
    .version(VERSION)
    .configureOutput({ outputError: () => undefined })
    .exitOverride();
  const own = GROUPS.find(({ commands }) => commands.includes(wanted));
  for (const { load } of own ? [own] : GROUPS) (await load())(program);
  return program;
}
