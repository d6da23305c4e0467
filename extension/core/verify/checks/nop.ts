import { findingFrom } from "../../task/finding";
import type { TaskStep } from "../../task/steps";
import { hasOracle, testScriptOf } from "../../task/task";
import { formatReward } from "../../util/format-reward";
import { lastLines } from "../../util/text";
import { testNamed } from "../assertion";
import { type CheckFinding, type CheckReport, couldNotJudge, report } from "../check";
import type { Experiments } from "../experiment/experiments";
import { inStep, isTaskFault, testLogs, testsOf } from "../experiment/outcome";
import { UNTOUCHED } from "../experiment/enter";
import { TestCode } from "../survey/test-code";

export async function check(experiments: Experiments): Promise<CheckReport> {
  const { grade } = await experiments.nop();
  const details = { logs: testLogs(grade), tests: testsOf(grade) };
  const didNotRun = grade.stepGrades
    .flatMap(({ flags }) => flags)
    .find((flag) => flag.rule === "tests-did-not-run");
  if (grade.failure && !isTaskFault(grade.failure)) return couldNotJudge(grade.failure, details);
  if (didNotRun && !grade.reward && !(await oracleRunsTests(experiments))) {
    const { rule: code, fix: remedy, file, evidence: detail } = didNotRun;
    const message = "The tests did not run, so their score says nothing.";
    return couldNotJudge({ code, message, remedy, file, detail }, details);
  }
  if (grade.failure) {
    const finding = findingFrom(grade.failure, "warn");
    const message = `Doing nothing leaves no reward. ${finding.message}`;
    return report("", { ...details, findings: [{ ...finding, message, scene: UNTOUCHED }] });
  }
  if (grade.reward === 0) return report("Doing nothing scores 0.", details);

  const index = Math.max(
    0,
    grade.stepGrades.findIndex(({ rewards }) => rewards?.reward),
  );
  const stepGrade = grade.stepGrades[index];
  const passed =
    stepGrade?.tests.filter(({ status }) => status === "passed").map(({ name }) => name) ?? [];
  const scores = `Doing nothing scores ${formatReward(stepGrade?.rewards?.reward ?? grade.reward)}${inStep(stepGrade)}`;
  const finding: CheckFinding =
    grade.reward < 0
      ? {
          rule: "nop-below-0",
          severity: "warn",
          message: `${scores}, not 0.`,
          fix: "Keep rewards between 0 and 1.",
        }
      : {
          rule: "nop-above-0",
          severity: "fail",
          message: `${scores}, not 0.`,
          fix:
            grade.reward < 1 && passed.length
              ? `Give no credit for what holds from the start: ${passed.slice(0, 3).join(", ")}.`
              : "Check that the reward follows the tests' result, and that the image is not solved already.",
        };
  const taskStep = experiments.task.steps[index] as TaskStep;
  const file = testScriptOf(experiments.task, taskStep);
  // Where a test fails and the reward is full all the same, the fault lies in test.sh.
  const isTestAtFault = grade.reward < 1 || passed.length === stepGrade?.tests.length;
  const assertion =
    grade.reward > 0 && isTestAtFault && passed[0]
      ? testNamed(await TestCode.read(experiments.task, taskStep), passed[0])
      : undefined;
  const evidence = lastLines(stepGrade?.output ?? "", 20) || undefined;
  return report("", {
    ...details,
    findings: [{ ...finding, file, evidence, assertion, scene: UNTOUCHED }],
  });
}

/** Installing the runner can be the very work that the task asks for. */
async function oracleRunsTests(experiments: Experiments): Promise<boolean> {
  if (!hasOracle(experiments.task)) return false;
  const run = await experiments.oracle().catch(() => undefined);
  return run?.grade.reward === 1;
}
