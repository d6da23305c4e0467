// From the record of a trial that Harbor ran to our grade of it.
import path from "node:path";
import * as z from "zod";
import { combineSteps } from "../environment/combine";
import type { Grade, StepGrade } from "../environment/grade";
import { MAX_VERIFIER_FILE_BYTES, TESTS_DID_NOT_RUN, testsDidNotRun } from "../environment/grader";
import { readRewards } from "../environment/rewards";
import { readTestResults, whyTestsDidNotRun } from "../environment/test-results";
import type { Failure } from "../errors/errors";
import { readJson, unlessMissing } from "../files/files";
import { causeOf } from "../runs/import/foreign-score";
import type { Ending } from "../runs/jobs/records";
import { RESULT_FILE } from "../runs/jobs/trials";
import { type Spending, totalSpending } from "../runs/rates/statistics";
import type { AtifStep } from "../runs/trajectory/atif";
import { networkFaultIn } from "../sandbox/network-faults";
import { MAX_DOWNLOAD_BYTES, type SandboxFile } from "../sandbox/sandbox";
import type { Task } from "../task/task";
import { lastLines, printable, shorten } from "../util/text";
import { plainFilesIn, stepFolder } from "./trial-files";
import type { Redactor } from "./variables";

const amount = z.number().nullish();

const phaseSchema = z.object({
  step_name: z.string().optional(),
  agent_result: z
    .object({ n_input_tokens: amount, n_output_tokens: amount, cost_usd: amount })
    .nullish(),
  verifier_result: z.object({ rewards: z.record(z.string(), z.unknown()).nullish() }).nullish(),
  exception_info: z.object({ exception_type: z.string(), exception_message: z.string() }).nullish(),
});
const resultSchema = phaseSchema.extend({ step_results: z.array(phaseSchema).nullish() });

type Phase = z.infer<typeof phaseSchema>;
type Exception = NonNullable<Phase["exception_info"]>;

/** Our codes for Harbor's exceptions, where something follows from them. */
const CODES = new Map([
  ["AuthenticationError", "model-key"],
  ["AgentAuthenticationError", "model-key"],
  ["MissingModelCredentialError", "model-key"],
  ["ModelNotFoundError", "model-not-found"],
  ["NotFoundError", "model-not-found"],
  ["VerifierTimeoutError", "verifier-timeout"],
  ["RewardFileNotFoundError", "reward-missing"],
  ["RewardFileEmptyError", "reward-unreadable"],
  ["VerifierOutputParseError", "reward-unreadable"],
]);

const REMEDIES = {
  model: "Check the model's name, its server and its key.",
  task: "Verify the task, which shows what is wrong with it.",
  machine: "Check that the agent can be set up in the task's image, and that the sandbox works.",
};

export interface TrialRecord {
  folder: string;
  task: Task;
  /** The agent's steps in each step of the task, where it left a trajectory. */
  legs: (AtifStep[] | undefined)[];
  rewardKey?: string;
  redactor: Redactor;
}

export interface HarborResult {
  grade: Grade;
  spending: Spending;
  /** Set where something stopped the agent. */
  ending?: Ending;
}

/** Undefined if Harbor wrote none. */
export async function readResult(record: TrialRecord): Promise<HarborResult | undefined> {
  const { folder, task, redactor } = record;
  const written = await unlessMissing(readJson(path.join(folder, RESULT_FILE), resultSchema));
  if (!written) return undefined;
  const result = redactor.data(written);
  const phases = result.step_results?.length ? result.step_results : [result];
  const stepGrades: StepGrade[] = [];
  for (const [leg, phase] of phases.entries()) {
    // What breaks off a trial between its steps is recorded for the whole.
    const isLast = leg === phases.length - 1;
    const exception_info = (isLast ? result.exception_info : undefined) ?? phase.exception_info;
    stepGrades.push(await gradeOf({ ...phase, exception_info }, leg, record));
  }
  const exceptions = phases.map((phase) => phase.exception_info?.exception_type).join();
  const isContextFull = /Context(Window|Length)Exceeded/.test(exceptions);
  return {
    grade: combineSteps(stepGrades, task.config),
    spending: totalSpending(phases.map(spendingOf)),
    ending: stepGrades.at(-1)?.agentTimedOut
      ? "timeout"
      : isContextFull
        ? "context-full"
        : undefined,
  };
}

function spendingOf({ agent_result: usage }: Phase): Spending {
  return {
    promptTokens: usage?.n_input_tokens ?? null,
    completionTokens: usage?.n_output_tokens ?? null,
    // Agents report 0 for a model whose price they do not know.
    costUsd: usage?.cost_usd || null,
  };
}

async function gradeOf(phase: Phase, leg: number, record: TrialRecord): Promise<StepGrade> {
  const { task, redactor, rewardKey } = record;
  const stepName = phase.step_name === undefined ? undefined : task.steps[leg]?.name;
  const filesIn = async (name: string, limit: number): Promise<SandboxFile[]> =>
    (await plainFilesIn(path.join(stepFolder(record.folder, stepName), name), limit)).map(
      (file) => ({ ...file, content: file.content && redactor.bytes(file.content) }),
    );
  const verifierFiles = await filesIn("verifier", MAX_VERIFIER_FILE_BYTES);
  const output =
    verifierFiles.find((file) => file.path === "test-stdout.txt")?.content?.toString() ?? "";
  const exception = phase.exception_info ?? undefined;
  const facts: StepGrade = {
    task: task.name,
    stepName,
    exitCode: null,
    output,
    tests: readTestResults(output, verifierFiles),
    agentTimedOut: exception?.exception_type === "AgentTimeoutError",
    flags: [],
    verifierFiles,
    artifacts: await filesIn("artifacts", MAX_DOWNLOAD_BYTES),
  };
  const fault = exception && faultOf(exception);
  if (fault) return { ...facts, failure: fault };

  // Harbor's own reading counts: a process that the agent left may have changed the file since.
  const rewards = phase.verifier_result?.rewards;
  const content = Buffer.from(JSON.stringify(rewards ?? {}));
  const file = {
    path: "reward.json",
    kind: "file" as const,
    mode: 0o644,
    size: content.length,
    content,
  };
  const reading = readRewards(rewards ? [file] : [], rewardKey);
  if ("failure" in reading) return { ...facts, ...reading };
  if (reading.rewards.reward !== 0) return { ...facts, ...reading };

  const unplayed = exception && neverPlayed(exception, phase, record.legs[leg]);
  if (unplayed) return { ...facts, failure: unplayed };
  const why = whyTestsDidNotRun(output, facts.tests);
  if (!why) return { ...facts, ...reading };
  const flag = testsDidNotRun(why, undefined);
  const failure: Failure = {
    code: TESTS_DID_NOT_RUN,
    cause: networkFaultIn(output) ? "machine" : "task",
    message: `The tests never started, so their 0 says nothing of the work: ${why}`,
    remedy: flag.fix,
  };
  return { ...facts, failure, flags: [flag] };
}

/** Undefined for what the agent brought about itself. The tests then ran, and their reward stands. */
function faultOf({
  exception_type: type,
  exception_message: text,
}: Exception): Failure | undefined {
  const cause = causeOf(type);
  if (cause === "agent") return undefined;
  const [, hookCode = "not-carried", fromHooks] =
    /^envwright_hooks: (?:([a-z-]+): )?(.*)/s.exec(text) ?? [];
  if (fromHooks)
    return {
      code: hookCode,
      message: printable(fromHooks),
      remedy: "Preview the harness to try its hooks.",
    };
  const [first = ""] = printable(text).trim().split("\n");
  const message = `Harbor reports ${type}: ${shorten(first.replace(/^(?:[\w.]+Error: )+|\.$/g, ""), 300)}.`;
  const detail = lastLines(printable(text), 20);
  if (cause === "machine" && /compose command failed[^\n]* build\./i.test(text)) {
    const [code, isOffline] = ["build-failed", !!networkFaultIn(text)];
    const message = "Harbor could not build the task's image.";
    return { code: isOffline ? "build-offline" : code, message, remedy: REMEDIES.task, detail };
  }
  return { code: CODES.get(type) ?? type, cause, message, remedy: REMEDIES[cause], detail };
}

/** A 0 is no loss if the model never gave the agent a reply. */
function neverPlayed(exception: Exception, phase: Phase, steps?: AtifStep[]): Failure | undefined {
  if (phase.agent_result?.n_output_tokens || steps?.some(({ source }) => source === "agent"))
    return undefined;
  const detail = lastLines(printable(exception.exception_message), 20);
  if (exception.exception_type === "NonZeroAgentExitCodeError") {
    const message = "The agent ended with an error before it had taken a step.";
    const remedy =
      "Check that it is installed in the image, and that it can reach its model from there.";
    return { code: "agent-did-not-start", message, remedy, detail };
  }
  // An agent that is stopped in the container may leave no trajectory, however much it did.
  if (exception.exception_type !== "AgentTimeoutError" || !steps) return undefined;
  const message = "The model had given no reply when the agent's time ended.";
  return { code: "model-timeout", message, remedy: REMEDIES.model, detail };
}
