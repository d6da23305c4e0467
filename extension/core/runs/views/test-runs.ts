// What each test made of a rollout, whichever tool ran it.
import type { TestResult } from "../../environment/grade";
import { readTestResults } from "../../environment/test-results";
import { printable, shorten } from "../../util/text";
import type { Grading } from "../jobs/records";
import type { Trial } from "../jobs/trials";
import { readGradings } from "./trajectory-view";

const MESSAGE_CHARACTERS = 400;

/** Empty for a trial that left no record of its tests. */
export async function readTestRuns(trial: Trial): Promise<Grading[]> {
  const gradings = await readGradings(trial).catch(() => []);
  return gradings.map((grading) => {
    const tests = grading.tests.length ? grading.tests : readTestResults(grading.output, []);
    return { ...grading, tests: withErrors(tests, grading.output) };
  });
}

/** pytest's summary cuts a message to the terminal's width or leaves it out, but its report has it. */
function withErrors(tests: TestResult[], output: string): TestResult[] {
  if (tests.every(({ status }) => status !== "failed")) return tests;
  const errors = new Map<string, string>();
  let title = "";
  for (const line of printable(output).split("\n")) {
    title = /^_+ (?:ERROR at \w+ of )?([^\s_].*) _+$/.exec(line)?.[1] ?? title;
    if (line.startsWith("E  ") && !errors.has(title)) errors.set(title, line.slice(1).trim());
  }
  return tests.map((test) => {
    const error = test.status === "failed" && errors.get(test.name.split("::").slice(1).join("."));
    return error ? { ...test, message: shorten(error, MESSAGE_CHARACTERS) } : test;
  });
}
