// The main job on a copy of the samples, as the very commands that a user would type.
import { spawn } from "node:child_process";
import { once } from "node:events";
import colors from "picocolors";
import { copySamples } from "../../core/use-cases/setup";
import { EnvwrightError } from "../../core/use-cases/common";
import { type CliCommand, type Context, type Outcome, runtimeFor } from "../command";

const STEPS: [title: string, command: string][] = [
  [
    "Verify the ten samples: each builds, its oracle scores 1, and doing nothing 0",
    "verify tasks --quick",
  ],
  ["Try to break three tasks that would pass that too", "verify flawed"],
  ["Measure pass rates, with a simulated agent", "run tasks --seed 1"],
  ["Plan a rewrite for each task from its rate", "plan tasks --policy pretend"],
  [
    "Forge a harder child, from the recorded reply of a model",
    "forge tasks/access-log-incident --policy pretend --action increase-depth --model recorded:recordings/forge.jsonl",
  ],
  ["Rig a task that the agent loses", "rig tasks/git-recover-release --preset cheap"],
  ["Rig a task that it always wins", "rig tasks/repair-orders-csv --preset cheap"],
  ["See what waits for review", "proposals list"],
];

export function addCommands(program: CliCommand): void {
  program
    .define("demo <folder>", "copy the samples there, and take them through the main job")
    .option("--copy-only", "run nothing")
    .perform(demo);
}

async function demo(
  { workspace, operation, output }: Context,
  folder: string,
  options: { copyOnly?: boolean },
): Promise<Outcome> {
  const steps = options.copyOnly ? [] : STEPS;
  // Before anything is copied, so that the same command can be given again.
  if (steps.length) await (await runtimeFor(workspace, {})).provider.describe();
  const { root } = await copySamples(workspace.locate(folder));
  for (const [index, [title, command]] of steps.entries()) {
    output.write(
      `\n${colors.bold(`${index + 1}/${steps.length}  ${title}`)}\n${colors.dim(`$ envwright ${command}`)}\n\n`,
    );
    const child = spawn(process.execPath, [...process.argv.slice(1, 2), ...command.split(" ")], {
      cwd: root,
      stdio: ["ignore", output, "inherit"],
    });
    // Not SIGINT: a terminal sends the child one itself, and a second would cut its clean-up short.
    const cancel = (): boolean => child.kill("SIGTERM");
    operation.signal.addEventListener("abort", cancel);
    const [status] = (await once(child, "close")) as [number | null];
    operation.signal.removeEventListener("abort", cancel);
    operation.signal.throwIfAborted();
    if (status === 0) continue;
    throw new EnvwrightError(
      "demo-failed",
      `"envwright ${command}" failed.`,
      `The cause is above. To go on by hand, work in ${root}.`,
    );
  }
  return {
    json: { workspace: root, commands: steps.map(([, command]) => command) },
    text: `\nThe sample workspace is in ${root}. Open it in VS Code, or go on there with "envwright --help".`,
  };
}
