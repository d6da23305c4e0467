import { Option } from "commander";
import { SETTINGS_FILE } from "../../core/use-cases/common";
import { openPolicy, policyOrDefault, typedPolicy } from "../../core/use-cases/policies";
import {
  loadRunSubject,
  planRun,
  resumeRun,
  type RunInput,
  startRun,
} from "../../core/use-cases/run";
import { type CliCommand, type ContainerContext, type Outcome, usageError } from "../command";
import { type LimitOptions, limitOptions, limitsOf, positiveNumber, wholeNumber } from "../options";
import { jobOutcome } from "./job-report";

interface RunOptions extends LimitOptions, Pick<RunInput, "trials" | "seed" | "adaptive"> {
  policy?: string;
  harness?: string;
  estimate?: boolean;
  record?: string;
  resume?: string;
  retryErrors?: boolean;
  maxTime?: number;
  maxTokens?: number;
  maxCost?: number;
}

/** A job keeps these from its start. */
const FIXED_BY_JOB =
  "trials harness seed adaptive estimate maxSteps stepTimeout agentTimeoutMultiplier maxTime maxTokens maxCost".split(
    " ",
  );

export function addCommands(program: CliCommand): void {
  program
    .define("run [paths...]", "run rollouts, and measure pass rates")
    .option(
      "-p, --policy <policy>",
      `oracle, nop, replay:FILE, simulated:RATE, model:NAME, harbor:AGENT/MODEL, command:PROGRAM, recorded:FILE, or a name from ${SETTINGS_FILE}`,
    )
    .option("-n, --trials <n>", "rollouts for each task; with --adaptive, the most", wholeNumber(1))
    .option("--harness <dir>", "run the tasks inside this harness")
    .option("--seed <n>", "makes simulated rollouts and hooks repeatable", wholeNumber(0))
    .option("--adaptive", "stop each task once it is clearly below, in or above the band")
    .option("--estimate", "say what the run may cost, and run nothing")
    .option("--record <file>", "add the model's replies to this file, for recorded:FILE")
    .with(limitOptions)
    .option("--max-time <sec>", "time for one episode", positiveNumber)
    .option("--max-tokens <n>", "prompt and reply tokens for one episode", wholeNumber(1))
    .option("--max-cost <usd>", "cost of one episode", positiveNumber)
    .addOption(new Option("--resume <job>", "run what a stopped job lacks").conflicts(FIXED_BY_JOB))
    .option("--retry-errors", "with --resume: run the trials that ended in an error again")
    .performInContainers(async (context, paths: string[], options: RunOptions) => {
      const { resume: job, record, retryErrors } = options;
      if (job === undefined) return start(context, paths, options);
      if (paths.length)
        throw usageError("A job resumes with its own tasks.", "Leave out the paths.");
      const input = { job, retryErrors, policy: typedPolicy(options.policy), access: { record } };
      return jobOutcome(await resumeRun(context.runtime, input, context.operation));
    });
}

async function start(
  context: ContainerContext,
  paths: string[],
  options: RunOptions,
): Promise<Outcome> {
  const { workspace, runtime, operation } = context;
  if (options.retryErrors) throw usageError("--retry-errors needs a job.", "Add --resume JOB.");
  const subject = await loadRunSubject(context, paths, options.harness);
  const spec = policyOrDefault(workspace, typedPolicy(options.policy));
  const policy = await openPolicy(spec, workspace, { record: options.record });
  const { trials, seed, adaptive, maxTime, maxTokens, maxCost } = options;
  const limits = { ...limitsOf(options), maxTimeSec: maxTime, maxTokens, maxCostUsd: maxCost };
  const run = await planRun(workspace, { ...subject, policy, trials, seed, adaptive, limits });
  const { estimate } = run;
  if (options.estimate) {
    const text = estimate?.text ?? "This policy calls no live model, so it costs no tokens.";
    return { json: { estimate: estimate ?? null }, text };
  }
  // A script must not hang on a question.
  if (estimate?.isLarge) operation.report({ type: "note", message: estimate.text });
  return jobOutcome(await startRun(runtime, run, operation));
}
