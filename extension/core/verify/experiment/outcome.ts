// Reading a grade: whose fault a failure is, and how to put a score in words.
import type { Grade, LegGrade, TestResult } from "../../environment/grade";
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
export function isAccepted(grade: Grade, part?: number): boolean {
  if (grade.failure && !isTaskFault(grade.failure)) throw EnvwrightError.from(grade.failure);
  const isFull = (leg?: LegGrade): boolean => (leg?.rewards?.reward ?? 0) >= 1;
  if (part !== undefined) return isFull(grade.legs[part]);
  return grade.reward !== null && grade.reward >= 1;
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
