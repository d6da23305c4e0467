// The files that the agent has to write, with or without an oracle to show them.
import path from "node:path";
import { sentencesAsking } from "./asked";
import type { Change } from "./change";
import type { StepSurvey } from "./survey";

/** Wording can add a change to those that the tests read, and never takes one away. */
export function mayBeAnswer(change: Change, survey: StepSurvey): boolean {
  return (
    survey.observed.read.includes(change.path) ||
    survey.tests.naming(change.path) !== undefined ||
    sentencesAsking(change, survey).length > 0
  );
}

/** What the tests miss at the start and the instruction gives, but for the folders among it. */
export function askedAndMissing({ observed, instruction, start }: StepSurvey): string[] {
  const isElsewhere = (file: string): boolean =>
    start.files.some((one) => path.posix.basename(one.path) === path.posix.basename(file));
  return observed.missing.filter(
    (file) =>
      instruction.naming(file).length > 0 &&
      // A bare name stands for the file that is there already.
      (!isElsewhere(file) || instruction.text.includes(path.posix.dirname(file))) &&
      !instruction.text.includes(`${file}/`) &&
      !observed.missing.some((other) => other.startsWith(`${file}/`)),
  );
}
