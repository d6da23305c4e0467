// Reading a grade: whose fault a failure is, and how to put a score in words.
import type { Grade, LegGrade, TestResult } from "../environment/grade";
import { EnvwrightError, type Failure } from "../workspace/errors";
import type { Log } from "./check";

const START_FAULTS = ["start-failed", "unhealthy", "setup-failed"];

const TASK_FAULTS = new Set([
  ...START_FAULTS,
  "build-failed",
  "build-timeout",
  "missing-file",
  "unknown-service",
  "no-shell",
  "reward-missing",
  "reward-unreadable",
  "verifier-timeout",
]);

/** The oracle's own work was refused on the route that mutants take. */
export const CONTROL_FAILED = "control-failed";

/** True where the task is to blame, and not the machine or the engine. */
export function isTaskFault({ code }: Failure): boolean {
  return TASK_FAULTS.has(code);
}

export function isStartFault({ code }: Failure): boolean {
  return START_FAULTS.includes(code);
}

export function unsteadyStart({ message, file, detail }: Failure): EnvwrightError {
  return new EnvwrightError(
    "unsteady-start",
    `A container did not come up, twice, so its work could not be judged. ${message}`,
    "Give the start more time, or verify again with fewer jobs at once.",
    { file, detail },
  );
}

/** Whether the tests accepted the work. Throws where the machine kept them from saying. */
export function isAccepted(grade: Grade, part?: number): boolean {
  if (grade.failure && !isTaskFault(grade.failure)) throw EnvwrightError.from(grade.failure);
  const isFull = (leg?: LegGrade): boolean => (leg?.rewards?.reward ?? 0) >= 1;
  if (part !== undefined) return isFull(grade.legs[part]);
  return grade.reward !== null && grade.reward >= 1;
}

export function formatReward(reward: number): string {
  return String(Number(reward.toPrecision(6)));
}

export function inPart(leg: { part?: string } | undefined): string {
  return leg?.part === undefined ? "" : ` in step ${leg.part}`;
}

export function testsOf({ legs }: Grade): TestResult[] {
  return legs.flatMap(({ part, tests }) =>
    tests.map((test) => ({ ...test, name: part ? `${part}: ${test.name}` : test.name })),
  );
}

export function testLogs({ legs }: Grade, suffix = ""): Log[] {
  return legs.map((leg) => ({ name: `Tests${inPart(leg)}${suffix}`, text: leg.output }));
}
