import { type Command, Option } from "commander";
import { loadHarness } from "../../core/harness/load";
import { estimateCost, noteCost } from "../../core/rollout/estimate";
import { inContainers } from "../../core/rollout/host";
import { type JobRequest, resumeJob, runJob } from "../../core/rollout/job";
import { findJob } from "../../core/runs/jobs/jobs";
import { EnvwrightError } from "../../core/use-cases/common";
import { openPolicy, policyOrDefault, typedPolicy } from "../../core/use-cases/policies";
import { SETTINGS_FILE } from "../../core/workspace/settings";
import {
  type ContainerOptions,
  positiveNumber,
  runtimeFor,
  wholeNumber,
  withContainerOptions,
} from "../options";
import { type Context, defineCommand, type Outcome, perform } from "../perform";
import { jobOutcome } from "./job-report";
import { loadTasks } from "../../core/use-cases/load-tasks";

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
  const harness = options.harness
    ? await loadHarness(workspace.locate(options.harness))
    : undefined;
  const given = paths.length || !harness?.taskFolder ? paths : [harness.taskFolder];
  if (!given.length) throw usage("No task is named.", 'Give a folder, such as "." for all tasks.');
  const spec = policyOrDefault(workspace, typedPolicy(options.policy));
  const { tasks, unreadable } = await loadTasks(given, context);
  const request: JobRequest = {
    tasks,
    harness,
    policy: await openPolicy(spec, workspace, { record: options.record }),
    trials: options.trials,
    seed: options.seed,
    band: options.adaptive ? workspace.settings.band : undefined,
    limits: {
      maxSteps: options.maxSteps,
      stepTimeoutSec: options.stepTimeout,
      agentTimeoutMultiplier: options.agentTimeoutMultiplier,
      maxTimeSec: options.maxTime,
      maxTokens: options.maxTokens,
      maxCostUsd: options.maxCost,
    },
  };
  if (options.estimate) {
    const estimate = await estimateCost(workspace, request);
    const text = estimate?.text ?? "This policy calls no live model, so it costs no tokens.";
    return { json: { estimate: estimate ?? null }, text };
  }
  await noteCost(workspace, request, operation);
  const job = await runJob(inContainers(runtimeFor(workspace, options)), request, operation);
  return jobOutcome(job, workspace, unreadable);
}

async function resume(
  name: string,
  paths: string[],
  options: RunOptions,
  { workspace, operation }: Context,
): Promise<Outcome> {
  if (paths.length) throw usage("A job resumes with its own tasks.", "Leave out the paths.");
  const { record, retryErrors } = options;
  const folder = await findJob(workspace, name);
  const spec = typedPolicy(options.policy);
  const policy = spec && (await openPolicy(spec, workspace, { record }));
  const host = inContainers(runtimeFor(workspace, options));
  const job = await resumeJob(host, { folder, retryErrors, policy, access: { record } }, operation);
  return jobOutcome(job, workspace);
}
