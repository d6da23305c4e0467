// Tests that no work can pass, since they need a file that nobody is asked to make.
import path from "node:path";
import type { StepGrade } from "../../environment/grade";
import { quote } from "../../util/quote";
import { failedAssertion } from "../assertion";
import type { CheckFinding } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep } from "../experiment/outcome";
import { blocksIn } from "../leak/forms";
import { createCommands } from "../tamper/cheat";
import { askedAndMissing } from "./outputs";
import { formatOf } from "./paths";
import type { StepSurvey } from "./survey";

export interface Lacking {
  path: string;
  /** A file of that name which the image has in another place. */
  twin?: string;
  /** One that the task's folder has, and the build leaves out. */
  source?: string;
}

const MAX_TRIED = 2;

/**
 * The paths that the tests miss, where the task has a file of that name elsewhere and does not ask
 * for a new one. A name that appears nowhere is lint's hidden requirement.
 */
export function lackingFiles(survey: StepSurvey, taskFiles: string[]): Lacking[] {
  const { observed, instruction, start, tests } = survey;
  const asked = askedAndMissing(survey);
  const uses = tests.pathUses(instruction.workdir);
  const own = start.files.filter(({ isSystem }) => !isSystem);
  return observed.missing.flatMap((file) => {
    const { dir, base } = path.posix.parse(file);
    const isNamesake = (other: string): boolean => path.posix.basename(other) === base;
    const twin = own.find((one) => isNamesake(one.path))?.path;
    const source = taskFiles.find((one) => one.startsWith("environment/") && isNamesake(one));
    const tail = file.split("/").slice(-2).join("/");
    const isTold =
      asked.includes(file) ||
      instruction.text.includes(tail) ||
      (dir !== instruction.workdir && instruction.folderOf(file) !== undefined) ||
      own.some(({ content }) => content.includes(tail));
    const isMade = uses.some((use) => use.path === file && use.kind !== "needs");
    return base.includes(".") && (twin ?? source) && !isTold && !isMade
      ? { path: file, twin, source }
      : [];
  });
}

/** For a task that nothing is known to solve. Each is shown by two runs that differ in that file alone. */
export async function lackingFindings(
  experiments: Experiments,
  survey: StepSurvey,
): Promise<CheckFinding[]> {
  const taskFiles = experiments.task.files.map((file) => file.path);
  const suspects = lackingFiles(survey, taskFiles).slice(0, MAX_TRIED);
  if (!suspects.length) return [];
  const stepIndex = survey.index;
  const gradeAfter = async (commands: string[]): Promise<StepGrade | undefined> => {
    const scene = { stepIndex, solved: false, script: commands.join("\n") };
    return (await experiments.attempt(scene)).grade.stepGrades[stepIndex];
  };
  // The tests often stop at a missing answer, before they come to the file.
  const example = blocksIn(survey.instruction.text).at(-1) ?? "";
  const answer = createCommands(
    askedAndMissing(survey).map((one) => ({
      path: one,
      content: formatOf(one, Buffer.alloc(0)) === "code" ? "" : example,
    })),
  );
  const without = await gradeAfter(answer);
  if (!without) return [];

  const findings: CheckFinding[] = [];
  for (const { path: file, twin, source } of suspects) {
    const supply = createCommands([{ path: file, content: "" }]);
    if (twin) supply.push(`cp ${quote(twin)} ${quote(file)}`);
    const supplied = await gradeAfter([...answer, ...supply]);
    const stop = supplied && stoppedBy(survey, path.posix.basename(file), without, supplied);
    // The tests may only be looking in a second place.
    if (!stop && twin && survey.observed.read.includes(twin)) continue;
    const where = `${file}${inStep({ stepName: survey.taskStep.name })}, which the image lacks and nothing asks the agent to make`;
    findings.push({
      rule: "tests-need-missing-file",
      severity: stop ? "warn" : "info",
      message: stop
        ? `The tests need ${where}.`
        : `The tests look for ${where}. Right work may fail there, or go unchecked.`,
      fix: twin
        ? `The image has ${twin}. Have the tests read that, or better a copy of it in tests/.`
        : `Put ${source ?? file} in tests/, and have the tests read it there.`,
      ...survey.tests.naming(file),
      assertion: stop?.assertion,
      evidence: stop?.evidence,
      scene: { stepIndex, solved: false, script: answer.join("\n") },
    });
  }
  return findings;
}

/** What fails without the file, and gets further with it. */
function stoppedBy(
  { tests: code }: StepSurvey,
  name: string,
  without: StepGrade,
  supplied: StepGrade,
): Pick<CheckFinding, "assertion" | "evidence"> | undefined {
  for (const test of without.tests.filter(({ status }) => status === "failed")) {
    const assertion = failedAssertion(code, without, test.name);
    const status = supplied.tests.find((other) => other.name === test.name)?.status;
    const line = failedAssertion(code, supplied, test.name)?.line;
    if (status === "passed" || (status === "failed" && line !== assertion?.line))
      return { assertion, evidence: `${test.name}: ${test.message ?? "failed"}` };
  }
  const complaint = ({ output }: StepGrade): string | undefined =>
    output.split("\n").find((line) => line.includes(name) && /No such file|not found/i.test(line));
  const evidence = complaint(without);
  return evidence && !complaint(supplied)
    ? { assertion: failedAssertion(code, without), evidence }
    : undefined;
}
