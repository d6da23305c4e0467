import type { Command } from "commander";
import { clean, type CleanOptions } from "../../core/setup/clean";
import { printable } from "../../core/use-cases/common";
import { runtimeFor, sandboxOption, wholeNumber } from "../options";
import { type CommonOptions, defineCommand, perform } from "../perform";

export function addCleanCommand(program: Command): void {
  defineCommand(program, "clean", "remove what dead runs left behind")
    .option("--images", "also the images that Envwright built")
    .option("--jobs-older-than <days>", "also old jobs, with their trajectories", wholeNumber(0))
    .addOption(sandboxOption())
    .action((options: CommonOptions & CleanOptions) =>
      perform(options, async ({ workspace }) => {
        const removed = await clean(runtimeFor(workspace, options), options);
        const lines = removed.map((name) => `Removed ${printable(name)}`);
        return { json: { removed }, text: lines.join("\n") || "There was nothing to remove." };
      }),
    );
}
