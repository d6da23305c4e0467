// Reading a grade: whose fault a failure is, and how to put a score in words.
import type { Grade, StepGrade, TestResult } from "../../environment/grade";
import { kindOf } from "../../errors/causes";
import { EnvwrightError, type Failure } from "../../errors/errors";
import type { Log } from "../check";

/** The oracle's own work was refused on the route that mutants take. */
export const CONTROL_FAILED = "control-failed";

/** True where the task is to blame, and not the machine or the engine. */
export function isTaskFault(failure: Failure): boolean {
  const { cause, isMismatch, inHarness } = kindOf(failure);
  return cause === "task" && !isMismatch && !inHarness;
}

export function isStartFault(failure: Failure): boolean {
  return kindOf(failure).atStart === true;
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
export function isAccepted(grade: Grade, stepIndex?: number): boolean {
  if (grade.failure && !isTaskFault(grade.failure)) throw EnvwrightError.from(grade.failure);
  const isFull = (stepGrade?: StepGrade): boolean => (stepGrade?.rewards?.reward ?? 0) >= 1;
  if (stepIndex !== undefined) return isFull(grade.stepGrades[stepIndex]);
  return grade.reward !== null && grade.reward >= 1;
}

export function inStep(where: { stepName?: string } | undefined): string {
  return where?.stepName === undefined ? "" : ` in step ${where.stepName}`;
}

export function testsOf({ stepGrades }: Grade): TestResult[] {
  return stepGrades.flatMap(({ stepName, tests }) =>
    tests.map((test) => ({ ...test, name: stepName ? `${stepName}: ${test.name}` : test.name })),
  );
}

export function testLogs({ stepGrades }: Grade, suffix = ""): Log[] {
  return stepGrades.map((stepGrade) => ({
    name: `Tests${inStep(stepGrade)}${suffix}`,
    text: stepGrade.output,
  }));
}
