// Decides why an episode has no reward. If the agent caused that, it scores 0 and is not an error.
import { networkFaultIn } from "../../sandbox/network-faults";
import { hasWord } from "../../task/instruction";
import { kindOf } from "../../errors/causes";
import type { Failure } from "../../errors/errors";
import { type TestsGrade, TESTS_DID_NOT_RUN, whyNeverStarted } from "../grader";
import type { Experiments } from "./experiments";
import type { Rerun } from "./rerun";

/** How long a fresh container is given to break in the way that the first one did. */
const MAX_WAIT_SEC = 10;

/** A failed download before this line did not keep the tests from running. */
const HAS_BEGUN = /test session starts/;

const CAUSED_BY_AGENT = "That does not happen without the agent's work, so it counts as 0.";
const TASK_NOT_DONE = "That does not happen once the task is done, so it counts as 0.";

function ranTests(run: Rerun | undefined): boolean {
  return run?.reward !== undefined && !!run.grade && !whyNeverStarted(run.grade);
}

export function asLoss<T extends TestsGrade>(
  grade: T,
  failure: Failure,
  remedy = CAUSED_BY_AGENT,
): T {
  const { code, message, detail } = failure;
  const loss = { code, cause: "agent" as const, message, remedy, detail };
  return { ...grade, failure: undefined, rewards: { reward: 0 }, loss };
}

/** For tests that gave no reward, or never started. */
export async function explainUngraded<T extends TestsGrade>(
  grade: T,
  experiments: Experiments,
): Promise<T> {
  const notStarted = whyNeverStarted(grade);
  const outage =
    (notStarted ?? (!grade.tests.length && !HAS_BEGUN.test(grade.output))) &&
    networkFaultIn(grade.output);
  const failure = notStarted === undefined ? grade.failure : neverStarted(grade, notStarted);
  if (!failure) return grade;
  const error = { ...grade, rewards: undefined, failure };

  // After a network fault, run a new control: the network may have changed since the shared one.
  const control = await experiments.onNoWork(outage ? undefined : "plain");
  if (!ranTests(control) && !(await isTaskToFixTests(failure, !!outage, experiments))) return error;
  const again = outage ? await experiments.onWork() : undefined;
  if (again?.grade && ranTests(again))
    return { ...grade, ...again.grade, failure: undefined, changes: grade.changes };
  if (!ranTests(control)) return grade.failure ? asLoss(grade, failure, TASK_NOT_DONE) : grade;
  // If the oracle times out too, the limit is the task's fault.
  const oracle = failure.code === "verifier-timeout" && (await experiments.onOracle("plain"));
  return oracle && oracle.failure?.code === failure.code ? error : asLoss(grade, failure);
}

/** Whether the task itself is to make the tests start or finish, as in one that repairs Python. */
async function isTaskToFixTests(
  failure: Failure,
  isOutage: boolean,
  experiments: Experiments,
): Promise<boolean> {
  if (![TESTS_DID_NOT_RUN, "verifier-timeout"].includes(failure.code)) return false;
  if (!experiments.hasOracle) {
    const missing = /([\w.-]+): (?:command )?not found/.exec(failure.detail ?? "")?.[1];
    return missing !== undefined && hasWord(experiments.instruction, missing);
  }
  if (!(await experiments.winningOracle())) return false;
  return !isOutage || !!(await experiments.onOracle(undefined))?.reward;
}

function neverStarted({ flags, output }: TestsGrade, detail: string): Failure {
  const { file, fix = "" } = flags.find(({ rule }) => rule === TESTS_DID_NOT_RUN) ?? {};
  const cause = networkFaultIn(output) ? "machine" : "task";
  const message = "The tests did not start, in two tries.";
  return { code: TESTS_DID_NOT_RUN, cause, message, remedy: fix, file, detail };
}

/**
 * Finds the cause of an episode that broke off after `seconds`, as when its container stopped. It is
 * the agent if the same steps break a fresh container too, while an idle container survives.
 */
export async function findCauseOfBreak(
  failure: Failure,
  seconds: number,
  experiments: Experiments,
): Promise<Failure> {
  if (!experiments.steps.some(({ origin, action }) => origin === "agent" && !action.submit))
    return failure;
  const survives = (run: Rerun): boolean => run.reward !== undefined;
  let again = await experiments.onWork();
  // A process that the agent left running may need time to break the container.
  if (survives(again))
    again = await experiments.onWork({ waitSec: Math.min(seconds, MAX_WAIT_SEC) });
  if (survives(again))
    return kindOf(failure).isMismatch ? { ...failure, cause: "machine" } : failure;
  // The failure codes may differ, since a dying container can fail in many ways.
  const control = await experiments.onNoWork(undefined, { waitSec: again.seconds });
  const isAgents = again.grade ? survives(control) : control.grade !== undefined;
  return isAgents ? { ...failure, cause: "agent" } : failure;
}
