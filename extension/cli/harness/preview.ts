import { createInterface } from "node:readline";
import colors from "picocolors";
import type { PlaySession } from "../../core/harness/preview/play";
import { onlyEvents, printable, withCause } from "../../core/use-cases/common";
import { openHarness } from "../../core/use-cases/harness";
import {
  describeDryRun,
  dryRunTrajectory,
  formatLines,
  type PreviewOptions,
  startPlay,
} from "../../core/use-cases/preview-harness";
import { type CliCommand, EXIT } from "../command";
import { formatRemarks, remarksJson } from "../format";
import { wholeNumber } from "../options";
import { TASK_OPTION } from "./check";

const SEED_OPTION = [
  "--seed <n>",
  "the seed of the hooks' random numbers",
  wholeNumber(0),
] as const;

const PAINTS = { hook: colors.magenta, note: colors.dim };

export function addPreview(parent: CliCommand): void {
  parent
    .define(
      "dry-run <harness> <trajectory>",
      "pass a recorded trajectory through the hooks, without a container",
    )
    .option(...TASK_OPTION)
    .option(...SEED_OPTION)
    .perform(async ({ workspace }, given: string, file: string, options: PreviewOptions) => {
      const harness = await openHarness(workspace, given);
      const run = await dryRunTrajectory(workspace, harness, file, options);
      const exit = run.failure ? EXIT.judgedFailed : EXIT.done;
      return { json: run, text: describeDryRun(run, PAINTS), exit };
    });

  parent
    .define("play <harness>", "be the agent yourself, and see each hook fire")
    .option(...TASK_OPTION)
    .option(...SEED_OPTION)
    .performInContainers(async (context, given: string, options: PreviewOptions) => {
      const { workspace, runtime, operation, output } = context;
      const harness = await openHarness(workspace, given);
      // A progress bar would draw over the prompt.
      const quiet = onlyEvents(operation, "note", "log");
      const session = await startPlay(runtime, harness, options, quiet);
      try {
        await converse(session, output, operation.signal);
      } finally {
        await session.close();
      }
      const { reward = null, failure, ...remarks } = session.grade ?? {};
      for (const block of formatRemarks(remarks)) output.write(`${block}\n`);
      const error = failure ? withCause(failure) : null;
      const json = { reward, error, ...remarksJson(remarks), turns: session.turns };
      return { json, text: "", exit: failure ? EXIT.couldNotBeDone : EXIT.done };
    });
}

async function converse(
  session: PlaySession,
  output: NodeJS.WriteStream,
  signal: AbortSignal,
): Promise<void> {
  output.write(formatLines(session.opening, PAINTS));
  const terminal = process.stdin.isTTY && output.isTTY;
  const input = createInterface({ input: process.stdin, output, terminal, signal });
  // While it reads a terminal, readline takes Ctrl-C for itself.
  input.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
  const prompt = (): void => {
    if (!terminal) return;
    input.setPrompt(session.prompt);
    input.prompt();
  };
  try {
    prompt();
    for await (const line of input) {
      if (!terminal) output.write(`${session.prompt}${printable(line)}\n`);
      output.write(formatLines(await session.type(line), PAINTS));
      if (session.grade) return;
      prompt();
    }
  } finally {
    input.close();
  }
  signal.throwIfAborted();
  output.write(formatLines(await session.finish(), PAINTS));
}
