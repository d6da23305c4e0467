// Notes the wrong work that the tests refuse while a check runs. A check calls this under the label
// `NOTE:`, which its version leaves out: a note decides nothing, so it outdates no stored verdict.
// That holds while this file and wording.ts import only types.
import type { Grade, StepGrade } from "../../environment/grade";
import type { Task } from "../../task/task";

type TestRun = Pick<StepGrade, "tests" | "output" | "stepName">;

export interface Refusal {
  work: string;
  detail?: string;
  hasNoAnswer?: boolean;
  /** Unset where the work kept the tests from running. */
  run?: TestRun;
}

const noted = new WeakMap<Task, (Refusal & { check: string })[]>();

/** Does nothing where the tests of every step that was graded gave full reward. */
export function noteRefusal(
  { task }: { task: Task },
  check: string,
  { stepGrades }: Pick<Grade, "stepGrades">,
  work: string,
  detail?: string,
  hasNoAnswer?: boolean,
): void {
  const run = stepGrades.find(({ rewards }) => (rewards?.reward ?? 0) < 1);
  if (!run && stepGrades.length) return;
  noted.set(task, [...(noted.get(task) ?? []), { check, work, detail, hasNoAnswer, run }]);
}

/** Gives what a check has noted so far, and forgets it. */
export function takeNotes(task: Task, check: string): Refusal[] {
  const all = noted.get(task) ?? [];
  noted.set(
    task,
    all.filter((one) => one.check !== check),
  );
  return all.filter((one) => one.check === check);
}
