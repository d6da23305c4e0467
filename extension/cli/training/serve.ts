import { once } from "node:events";
import { type Command, InvalidArgumentError } from "commander";
import type { Trial } from "../../core/runs/jobs/trials";
import {
  formatCause,
  formatErrors,
  formatScore,
  formatSuspects,
  plural,
  printable,
} from "../../core/use-cases/common";
import type { ServedTotals } from "../../core/training/serve/journal";
import { serve, SERVE_DEFAULTS, TOKEN_VARIABLE } from "../../core/use-cases/serve";
import {
  type ContainerOptions,
  positiveNumber,
  runtimeFor,
  wholeNumber,
  withContainerOptions,
} from "../options";
import { type Context, defineCommand, type Outcome, perform } from "../perform";
import { describeFailure } from "../remedies";

interface ServeOptions extends ContainerOptions {
  harness?: string;
  port: number;
  host: string;
  schedule?: boolean;
  flagged?: boolean;
  policy: string;
  maxSteps?: number;
  stepTimeout?: number;
  agentTimeoutMultiplier?: number;
  idleTimeout: number;
  maxMessage: number;
}

function portNumber(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) < 2 ** 16) return Number(text);
  throw new InvalidArgumentError("Give a port from 0 to 65535.");
}

export function addServeCommand(program: Command): void {
  const { port, address, policy, idleTimeoutSec, maxMessageKb, episodes } = SERVE_DEFAULTS;
  const command = defineCommand(
    program,
    "serve [paths...]",
    "offer tasks to a trainer over OpenEnv",
  )
    .option("--harness <dir>", "serve the tasks inside this harness")
    .option("--port <n>", "0 takes any free port", portNumber, port)
    .option("--host <address>", `any but loopback needs a token in ${TOKEN_VARIABLE}`, address)
    .option("--schedule", "hand out each lineage's current task, and report the rewards")
    .option("--flagged", "also tasks with warnings that nobody has waived")
    .option("-p, --policy <name>", "whom the episodes count for: model:NAME, or any name", policy)
    .option("--max-steps <n>", "turns for one episode", wholeNumber(1))
    .option("--step-timeout <sec>", "time for one command", positiveNumber)
    .option("--agent-timeout-multiplier <x>", "scales each task's agent time", positiveNumber)
    .option(
      "--idle-timeout <sec>",
      "silence that ends a connection",
      positiveNumber,
      idleTimeoutSec,
    )
    .option("--max-message <kb>", "the largest message from a client", wholeNumber(1), maxMessageKb)
    .addHelpText("after", `\nIt runs until Ctrl-C. --jobs is ${episodes} by default.`);
  withContainerOptions(command).action((paths: string[], options: ServeOptions) =>
    perform(options, (context) => serveUntilStopped(paths, options, context)),
  );
}

async function serveUntilStopped(
  paths: string[],
  options: ServeOptions,
  context: Context,
): Promise<Outcome> {
  const { workspace, operation } = context;
  const onTrial = (trial: Trial, { episodes }: ServedTotals): void => {
    const { task, reward, failure, steps } = trial;
    const result = failure
      ? `error ${formatCause(failure)}. ${describeFailure(failure)}`
      : `reward ${formatScore(reward ?? 0, trial)}`;
    const line = `[${episodes}] ${task.name}, ${plural(steps ?? 0, "step")}: ${result}`;
    process.stderr.write(`${printable(line)}\n`);
  };
  const { maxSteps, stepTimeout: stepTimeoutSec, agentTimeoutMultiplier } = options;
  const runtime = runtimeFor(workspace, { jobs: SERVE_DEFAULTS.episodes, ...options });
  const request = {
    paths,
    harness: options.harness,
    takesFlagged: options.flagged,
    limits: { maxSteps, stepTimeoutSec, agentTimeoutMultiplier },
    isScheduled: options.schedule,
    policy: options.policy,
    address: options.host,
    port: options.port,
    token: process.env[TOKEN_VARIABLE] || undefined,
    idleTimeoutSec: options.idleTimeout,
    maxMessageKb: options.maxMessage,
    onTrial,
  };
  const server = await serve(runtime, request, operation);
  const { url, taskCount } = server;
  // A script that started the server needs its address now, not when it ends.
  if (options.json) process.stdout.write(`${JSON.stringify({ url, tasks: taskCount })}\n`);
  process.stderr.write(`Serving ${plural(taskCount, "task")} at ${url} until Ctrl-C.\n`);
  if (!operation.signal.aborted) await once(operation.signal, "abort");
  const jobs = (await server.stop()).map((folder) => workspace.relative(folder));
  const where = jobs.length ? ` They are in ${jobs.join(", ")}.` : "";
  const { tally } = server;
  const counts = [formatErrors(tally) || "0 errors", formatSuspects(tally)].filter(Boolean);
  const summary = `Served ${plural(tally.episodes, "episode")}, with ${counts.join(", and ")}.`;
  process.stderr.write(`${summary}${where}\n`);
  return { json: undefined, text: "" };
}
