import { type Command, Option } from "commander";
import { EnvwrightError, SETTINGS_FILE } from "../../core/use-cases/common";
import { openPolicy, policyOrDefault, typedPolicy } from "../../core/use-cases/policies";
import { loadRunSubject, planRun, resumeRun, startRun } from "../../core/use-cases/run";
import {
  type ContainerOptions,
  positiveNumber,
  runtimeFor,
  wholeNumber,
  withContainerOptions,
} from "../options";
import { type Context, defineCommand, type Outcome, perform } from "../perform";
import { jobOutcome } from "./job-report";

interface RunOptions extends ContainerOptions {
  policy?: string;
  trials?: number;
  harness?: string;
  seed?: number;
  adaptive?: boolean;
  estimate?: boolean;
  record?: string;
  resume?: string;
  retryErrors?: boolean;
  maxSteps?: number;
  stepTimeout?: number;
  agentTimeoutMultiplier?: number;
  maxTime?: number;
  maxTokens?: number;
  maxCost?: number;
}

/** A job keeps these from its start. */
const FIXED_BY_JOB =
  "trials harness seed adaptive estimate maxSteps stepTimeout agentTimeoutMultiplier maxTime maxTokens maxCost".split(
    " ",
  );

export function addRunCommand(program: Command): void {
  const command = defineCommand(program, "run [paths...]", "run rollouts, and measure pass rates")
    .option(
      "-p, --policy <policy>",
      `oracle, nop, replay:FILE, simulated:RATE, model:NAME, command:PROGRAM, recorded:FILE, or a name from ${SETTINGS_FILE}`,
    )
    .option("-n, --trials <n>", "rollouts for each task; with --adaptive, the most", wholeNumber(1))
    .option("--harness <dir>", "run the tasks inside this harness")
    .option("--seed <n>", "makes simulated rollouts and hooks repeatable", wholeNumber(0))
    .option("--adaptive", "stop each task once it is clearly below, in or above the band")
    .option("--estimate", "say what the run may cost, and run nothing")
    .option("--record <file>", "add the model's replies to this file, for recorded:FILE")
    .option("--max-steps <n>", "turns for one episode", wholeNumber(1))
    .option("--step-timeout <sec>", "time for one command", positiveNumber)
    .option(
      "--agent-timeout-multiplier <x>",
      "scales the time that a task gives its agent",
      positiveNumber,
    )
    .option("--max-time <sec>", "time for one episode", positiveNumber)
    .option("--max-tokens <n>", "prompt and reply tokens for one episode", wholeNumber(1))
    .option("--max-cost <usd>", "cost of one episode", positiveNumber)
    .addOption(new Option("--resume <job>", "run what a stopped job lacks").conflicts(FIXED_BY_JOB))
    .option("--retry-errors", "with --resume: run the trials that ended in an error again");
  withContainerOptions(command).action((paths: string[], options: RunOptions) =>
    perform(options, (context) =>
      options.resume === undefined
        ? start(paths, options, context)
        : resume(options.resume, paths, options, context),
    ),
  );
}

function usage(message: string, remedy: string): EnvwrightError {
  return new EnvwrightError("usage", message, remedy);
}

async function start(paths: string[], options: RunOptions, context: Context): Promise<Outcome> {
  const { workspace, operation } = context;
  if (options.retryErrors) throw usage("--retry-errors needs a job.", "Add --resume JOB.");
  const subject = await loadRunSubject(context, paths, options.harness);
  const spec = policyOrDefault(workspace, typedPolicy(options.policy));
  const run = await planRun(workspace, {
    ...subject,
    policy: await openPolicy(spec, workspace, { record: options.record }),
    trials: options.trials,
    seed: options.seed,
    adaptive: options.adaptive,
    limits: {
      maxSteps: options.maxSteps,
      stepTimeoutSec: options.stepTimeout,
      agentTimeoutMultiplier: options.agentTimeoutMultiplier,
      maxTimeSec: options.maxTime,
      maxTokens: options.maxTokens,
      maxCostUsd: options.maxCost,
    },
  });
  const { estimate } = run;
  if (options.estimate) {
    const text = estimate?.text ?? "This policy calls no live model, so it costs no tokens.";
    return { json: { estimate: estimate ?? null }, text };
  }
  // A script must not hang on a question.
  if (estimate?.isLarge) operation.report({ type: "note", message: estimate.text });
  return jobOutcome(await startRun(runtimeFor(workspace, options), run, operation), workspace);
}

async function resume(
  job: string,
  paths: string[],
  options: RunOptions,
  { workspace, operation }: Context,
): Promise<Outcome> {
  if (paths.length) throw usage("A job resumes with its own tasks.", "Leave out the paths.");
  const { record, retryErrors } = options;
  const input = { job, retryErrors, policy: typedPolicy(options.policy), access: { record } };
  return jobOutcome(await resumeRun(runtimeFor(workspace, options), input, operation), workspace);
}
