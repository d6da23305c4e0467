// Whether the reward of a trial that Harbor ran is the agent's, and whose doing it is otherwise.
import { lstat } from "node:fs/promises";
import path from "node:path";
import { readTestResults, whyTestsDidNotRun } from "../../environment/test-results";
import { networkFaultIn } from "../../sandbox/network-faults";
import type { Cause } from "../../errors/causes";
import type { Failure } from "../../errors/errors";
import { exists, isInside, readText } from "../../files/files";
import { lastLines, printable } from "../../util/text";
import { isTable } from "../../files/toml";
import { VERIFIER_OUTPUT_FILE } from "../jobs/records";

export const TESTS_DID_NOT_RUN = "tests-did-not-run";

/** The log of tests that never started is far shorter. */
const MAX_LOG_BYTES = 1024 ** 2;

/** Harbor's exceptions, and those of LiteLLM that pass through it. Any other is the machine's. */
const EXCEPTIONS: Record<Exclude<Cause, "machine">, string[]> = {
  agent: [
    ...["AgentTimeoutError", "NonZeroAgentExitCodeError"],
    ...["ContextWindowExceededError", "ContextLengthExceededError"],
    ...["OutputTokenExceededError", "OutputLengthExceededError"],
    ...["AgentSafetyRefusalError", "ContentPolicyViolationError"],
  ],
  model: [
    ...["ApiError", "UnknownApiError", "ApiRateLimitError", "ApiUsageLimitError"],
    ...["ApiInternalServerError", "ApiOverloadedError", "ApiResponseStalledError"],
    ...["ApiConnectionError", "ApiConnectionClosedError", "ApiProviderResourceNotFoundError"],
    ...["AgentAuthenticationError", "MissingModelCredentialError", "ModelNotFoundError"],
    ...["UnsupportedModelParametersError", "UnsupportedParamsError", "UnprocessableEntityError"],
    ...["APIError", "APIConnectionError", "APIResponseValidationError", "Timeout"],
    ...["RateLimitError", "InternalServerError", "ServiceUnavailableError", "BudgetExceededError"],
    ...["BadRequestError", "AuthenticationError", "PermissionDeniedError", "NotFoundError"],
  ],
  task: [
    ...["SandboxBuildFailedError", "UnsupportedDockerfileError", "HealthcheckError"],
    ...["VerifierTimeoutError", "VerifierOutputParseError"],
    ...["RewardFileNotFoundError", "RewardFileEmptyError"],
  ],
};

export function causeOf(exception: string): Cause {
  const causes = ["agent", "model", "task"] as const;
  return causes.find((cause) => EXCEPTIONS[cause].includes(exception)) ?? "machine";
}

/** A trial's result, or one of its steps'. */
interface Graded {
  step_name?: string;
  verifier_result?: { rewards?: unknown } | null;
  exception_info?: { exception_type: string; exception_message?: string } | null;
}

type Score = { reward: number; failure?: undefined } | { reward: null; failure: Failure };

export async function foreignScore(
  folder: string,
  result: Graded & { step_results?: Graded[] | null },
): Promise<Score> {
  const steps = result.step_results ?? [];
  const exceptions = [result, ...steps].flatMap((each) => each.exception_info ?? []);
  const reward = mainReward(result);
  // After an exception of the agent's own, the tests still run and their reward stands.
  const spoiler = exceptions.find(({ exception_type: type }) => causeOf(type) !== "agent");
  const remedy = "See the trial's logs, and run it again where it was made.";
  if (spoiler) {
    const { exception_type: code, exception_message: text = "no message" } = spoiler;
    const failure = { code, cause: causeOf(code), message: `${code}: ${text}`, remedy };
    return { reward: null, failure };
  }
  if (reward === undefined) {
    const isUngraded = !isTable(result.verifier_result?.rewards);
    const after = exceptions[0] ? ` after ${exceptions[0].exception_type}` : "";
    const message = isUngraded
      ? `The trial was not graded${after}.`
      : 'The trial has no number under "reward".';
    const cause = isUngraded ? "machine" : "task";
    return { reward: null, failure: { code: "no-reward", cause, message, remedy } };
  }
  for (const graded of steps.length ? steps : [result]) {
    if (mainReward(graded) !== 0 || reward >= 1) continue;
    const place = graded.step_name ? path.join(folder, "steps", graded.step_name) : folder;
    const failure = isInside(folder, place) ? await unstartedTests(place) : undefined;
    if (failure) return { reward: null, failure };
  }
  return { reward };
}

function mainReward({ verifier_result: verdict }: Graded): number | undefined {
  const rewards = verdict?.rewards;
  if (!isTable(rewards)) return undefined;
  const values = Object.values(rewards);
  const reward = rewards.reward ?? (values.length === 1 ? values[0] : undefined);
  return typeof reward === "number" ? reward : undefined;
}

async function unstartedTests(folder: string): Promise<Failure | undefined> {
  // A runner that left its report has run, which spares most zeros the reading of their log.
  if (await exists(path.join(folder, "verifier/ctrf.json"))) return undefined;
  const file = path.join(folder, VERIFIER_OUTPUT_FILE);
  // A link could show any file of this machine.
  const stats = await lstat(file).catch(() => undefined);
  if (!stats?.isFile() || stats.size > MAX_LOG_BYTES) return undefined;
  const output = await readText(file).catch(() => "");
  const why = whyTestsDidNotRun(output, readTestResults(output, []));
  if (!why) return undefined;
  const isMachines = !!networkFaultIn(output) || /\(os error 28\)|No space left/.test(output);
  return {
    code: TESTS_DID_NOT_RUN,
    cause: isMachines ? "machine" : "task",
    message: `The tests never started, so their 0 says nothing of the work: ${why}`,
    remedy: "Put what the tests need into the image. A replay of the trial grades it here.",
    action: { kind: "regrade" },
    detail: lastLines(printable(output), 10),
  };
}
