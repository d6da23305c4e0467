import type { Grade } from "../../environment/grade";
import { isCode, TaskSource, withoutComments } from "../../task/lint/source";
import { checkRandomness } from "../../task/lint/style";
import { hasOracle, type Task } from "../../task/task";
import { EnvwrightError } from "../../errors/errors";
import { formatReward } from "../../util/format-reward";
import { settleAll } from "../../util/operation";
import { lastLines } from "../../util/text";
import { failedAssertion } from "../assertion";
import { type CheckFinding, type CheckReport, report, skipped } from "../check";
import { STEADY_FIX } from "../results/flaky";
import type { Experiments } from "../experiment/experiments";
import { isTaskFault, testLogs, testsOf } from "../experiment/outcome";
import { SOLVED } from "../experiment/enter";
import { TestCode } from "../survey/test-code";

/** Where the tests draw unseeded random numbers, two more runs would prove little. */
const REPEATS_WITH_RANDOMNESS = 8;

/** Chance, the clock, background work and the order of a set or a folder can all vary. */
const MAY_VARY =
  /\b(shuf|u?random|time\.time|time_ns|now|getpid|listdir|threading)\b|\$RANDOM|\$\$|\bdate \+|sort -R|\b(in|list\(|join\(|iter\() ?set\(|[^&]&$/m;
const REPEATS_IF_MAY_VARY = 5;

export async function check(experiments: Experiments): Promise<CheckReport> {
  if (!hasOracle(experiments.task)) return skipped("The task has no oracle.");
  const { files, config, steps } = experiments.task;
  const [randomness] = await checkRandomness({ source: new TaskSource(files), config, steps });
  const repeats = Math.max(
    experiments.settings.repeats,
    randomness ? REPEATS_WITH_RANDOMNESS : 0,
    (await mayVary(experiments.task)) ? REPEATS_IF_MAY_VARY : 0,
  );
  const played = await settleAll(Array.from({ length: repeats }, () => experiments.play(SOLVED)));
  const grades = [(await experiments.oracle()).grade, ...played.map(({ grade }) => grade)];
  for (const { failure } of grades) {
    if (failure && !isTaskFault(failure)) throw EnvwrightError.from(failure);
  }

  const scores = grades.map(({ reward }) => (reward === null ? "none" : formatReward(reward)));
  const unsteady = unsteadyTests(grades);
  const odd = grades[scores.findIndex((score) => score !== scores[0])];
  const place = { file: randomness?.file, line: randomness?.line, scene: SOLVED };
  if (!odd) {
    return report(`${grades.length} fresh runs agree.`, { findings: unsteadyNote(unsteady) });
  }
  const loser = grades.find(({ reward }) => reward !== 1) ?? odd;
  const lost = loser.stepGrades.findIndex(({ rewards }) => rewards?.reward !== 1);
  const [taskStep, stepGrade] = [steps[lost], loser.stepGrades[lost]];
  const code = taskStep && (await TestCode.read(experiments.task, taskStep));
  const finding: CheckFinding = {
    rule: "runs-disagree",
    severity: "fail",
    message: `Fresh runs of the oracle disagree${unsteady.length ? ` on ${unsteady.slice(0, 3).join(", ")}` : ""}.`,
    fix: STEADY_FIX,
    ...place,
    assertion: code && stepGrade && failedAssertion(code, stepGrade),
    evidence:
      `Rewards: ${scores.join(", ")}\n${lastLines(loser.stepGrades.at(-1)?.output ?? "", 15)}`.trim(),
  };
  return report(`Rewards: ${scores.join(", ")}.`, {
    findings: [finding],
    logs: testLogs(odd, ", in a run that differs"),
    tests: testsOf(odd),
  });
}

async function mayVary({ files, steps }: Task): Promise<boolean> {
  const folders = steps.flatMap((taskStep) => [
    ...taskStep.testFolders,
    taskStep.solutionFolder ?? "solution",
  ]);
  const texts = await new TaskSource(files).textsBelow(...folders);
  return texts.filter(isCode).some(({ text }) => MAY_VARY.test(withoutComments(text)));
}

function unsteadyTests(grades: Grade[]): string[] {
  const statuses = new Map<string, Set<string>>();
  for (const { name, status } of grades.flatMap(testsOf)) {
    statuses.set(name, (statuses.get(name) ?? new Set<string>()).add(status));
  }
  return [...statuses].filter(([, seen]) => seen.size > 1).map(([name]) => name);
}

function unsteadyNote(names: string[]): CheckFinding[] {
  if (!names.length) return [];
  const message = `The reward is steady, but not the result of ${names.slice(0, 3).join(", ")}.`;
  return [{ rule: "unsteady-test", severity: "warn", message, fix: STEADY_FIX }];
}
