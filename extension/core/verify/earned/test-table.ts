// Which tests fail in which rollouts.
import pLimit from "p-limit";
import type { TestResult } from "../../environment/grade";
import { whyTestsDidNotRun } from "../../environment/test-results";
import { TESTS_DID_NOT_RUN } from "../../runs/import/foreign-score";
import type { Grading } from "../../runs/jobs/records";
import type { Trial } from "../../runs/jobs/trials";
import { isPass } from "../../runs/rates/statistics";
import { readTestRuns } from "../../runs/views/test-runs";
import type { Task } from "../../task/task";
import { failedAssertion } from "../assertion";
import type { Assertion } from "../check";
import { TestCode } from "../survey/test-code";

const MOST_ROLLOUTS = 40;

/** A column. */
export interface TestedRollout {
  trial: Trial;
  /** Why no test started, where none did. */
  unstarted?: string;
  /** A module that the tests could not import, so that none of them ran. */
  missingModule?: string;
  /** A module that a test, or a program that it started, could not import. */
  failedImport?: string;
  /** How many tests passed. It counts those that the runner did not name. */
  passed: number;
}

export interface TestCell {
  /** `unknown`: the rollout's record does not say, or its tests did not get this far. */
  status: TestResult["status"] | "unknown";
  message?: string;
}

export interface TestRow {
  /** As its runner gives it, such as `test_outputs.py::TestReport::test_total`. */
  name: string;
  /** The name of the step, in a multi-step task. */
  part?: string;
  /** In how many of the rollouts it failed. */
  failures: number;
  /** Where it failed in the newest rollout that it failed. Unset if it never did. */
  assertion?: Assertion;
  /** One for each rollout, in their order. */
  cells: TestCell[];
}

export interface TestTable {
  rollouts: TestedRollout[];
  /** Those that fail most come first. Empty where the runner names no tests. */
  tests: TestRow[];
}

/** Takes a rate's `trials`, newest first. Leaves out those that an error kept from their tests. */
export async function readTestTable(
  task: Task,
  trials: Trial[],
  most = MOST_ROLLOUTS,
): Promise<TestTable> {
  const graded = trials
    .filter(({ reward, failure }) => reward !== null || failure?.code === TESTS_DID_NOT_RUN)
    .slice(0, most);
  const runs = await pLimit(4).map(graded, readTestRuns);
  const table = tabulate(graded, runs);
  for (const taskStep of task.steps) {
    const failing = table.tests.filter(
      ({ failures, part }) => failures && (part === taskStep.name || task.steps.length === 1),
    );
    if (!failing.length) continue;
    const code = await TestCode.read(task, taskStep);
    for (const row of failing) {
      const newest = runs[row.cells.findIndex(({ status }) => status === "failed")];
      const run = newest?.find(({ part }) => part === row.part);
      row.assertion = run && failedAssertion(code, run, row.name);
    }
  }
  return table;
}

/** `runs` has each trial's runs of the tests. */
export function tabulate(trials: Trial[], runs: Grading[][]): TestTable {
  const rows = new Map<string, TestRow>();
  for (const [column, own] of runs.entries()) {
    for (const { part, tests } of own) {
      for (const { name, status, message } of tests) {
        const key = `${part ?? ""}\0${name}`;
        const row = rows.get(key) ?? {
          name,
          part,
          failures: 0,
          cells: runs.map((each) => ({ status: unnamedStatus(each, part) })),
        };
        row.cells[column] = { status, message };
        row.failures += Number(status === "failed");
        rows.set(key, row);
      }
    }
  }
  return {
    rollouts: trials.map((trial, column) => rolloutOf(trial, runs[column] ?? [])),
    tests: [...rows.values()].sort((a, b) => b.failures - a.failures),
  };
}

/** By default, pytest and unittest name only the tests that fail. */
function unnamedStatus(runs: Grading[], part: string | undefined): TestCell["status"] {
  const run = runs.find((each) => each.part === part);
  if (!run || run.tests.some(({ status }) => status === "passed")) return "unknown";
  const ranAll = run.tests.length > 0 && countPassed(run) > 0 && !/stopping after/.test(run.output);
  return ranAll || isPass(run.rewards?.reward ?? 0) ? "passed" : "unknown";
}

export function countPassed({ tests, output }: Pick<Grading, "tests" | "output">): number {
  const count = (wanted: TestResult["status"]): number =>
    tests.filter(({ status }) => status === wanted).length;
  const [, passed, ran] = /\b(\d+) passed\b|^Ran (\d+) tests/m.exec(output) ?? [];
  return Math.max(Number(passed ?? Number(ran ?? 0) - count("failed")), count("passed"));
}

function rolloutOf(trial: Trial, runs: Grading[]): TestedRollout {
  const passed = runs.reduce((total, run) => total + countPassed(run), 0);
  const last = runs.at(-1);
  // Where an experiment put the loss down to the agent, that stands.
  if (!last || trial.loss || isPass(trial.reward ?? 0)) return { trial, passed };
  const module = /^E .*ModuleNotFoundError: No module named '(\w+)/m.exec(last.output)?.[1];
  return {
    trial,
    passed,
    unstarted: whyTestsDidNotRun(last.output, last.tests),
    [/errors? during collection/.test(last.output) ? "missingModule" : "failedImport"]: module,
  };
}
