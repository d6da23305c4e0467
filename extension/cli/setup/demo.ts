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
  ["Repair the one that leaks its answer, and prove the fix", "repair flawed/exchange-rates"],
  ["Measure pass rates, with a simulated agent", "run tasks --seed 1"],
  ["Plan a rewrite for each task from its rate", "plan tasks --policy pretend"],
  [
    "Rewrite an easy task as a harder one, from the recorded reply of a model",
    "forge tasks/access-log-incident --policy pretend --action increase-depth --model recorded:recordings/forge.jsonl",
  ],
  [
    "Give the agent a head start on a task that it loses",
    "rig tasks/git-recover-release --preset cheap",
  ],
  ["See what waits for review", "proposals list"],
];

const ENDING = [
  "Envwright has checked the sample tasks in containers, measured how often an agent solves them,",
  "and proposed the changes that are listed above. No task changes until you accept a proposal.",
  'Read one with "envwright proposals diff ID", and take it with "envwright proposals accept ID".',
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
    text: [
      ...(steps.length ? ["", ...ENDING] : []),
      "",
      `The sample workspace is in ${root}.`,
      'Open it in VS Code, or go on there with "envwright --help".',
    ].join("\n"),
  };
}
