// A task's tests, each with its code and with the wrong work that it refused.
import path from "node:path";
import type { TestResult } from "../../environment/grade";
import { isCode, TaskSource, type TextFile } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import type { Task } from "../../task/task";
import { shorten } from "../../util/text";
import { type Block, blocksOf } from "../assertion";
import { AUDIT } from "../audit/record";
import type { Assertion, Links } from "../check";
import { type CheckResult, isOpen, type Verification } from "../results/verdict";
import { TestCode } from "../survey/test-code";
import { CATCHING_CHECKS, type Catches } from "./record";

const MOST_CHARACTERS = 12_000;

export interface Source extends TextFile {
  line: number;
}

export interface Caught {
  check: string;
  work: string;
  detail?: string;
  /** No other test refused it. */
  isAlone: boolean;
}

export interface TestView {
  name: string;
  step?: string;
  /** Empty for a test that its runner names, and that is not found in the code. */
  sources: Source[];
  failsOracle: boolean;
  failsNothingDone: boolean;
  caught: Caught[];
  /** How much of the refused work it gave no result on, as after a hang or an early stop. */
  unreported: number;
  /** It gave a result on all the wrong work that was tried, and refused none. */
  isIdle: boolean;
  /** The ids of the open findings that point at it. */
  findings: string[];
  assertions: Links["assertions"];
}

export interface TestsView {
  tests: TestView[];
  /** Why the verification cannot show that a test catches nothing. */
  gap?: string;
  /** The audit's assertions that lie in no test, as in a helper. */
  otherAssertions: Links["assertions"];
}

type Refusal = Catches["refusals"][number];

/** `verification` must be of the task as it is now. */
export async function viewTests(task: Task, verification?: Verification): Promise<TestsView> {
  const checks = verification?.checks ?? [];
  const gap = gapIn(verification);
  const tests: TestView[] = [];
  for (const taskStep of task.steps) tests.push(...(await testsOfStep(task, taskStep, checks)));
  const assertions = checks.flatMap(({ links }) => links?.assertions ?? []);
  const findings = checks.flatMap((check) => check.findings).filter(isOpen);
  for (const test of tests) {
    test.isIdle = !gap && !test.caught.length && !test.unreported;
    test.assertions = assertions.filter((assertion) => holds(test, assertion));
    test.findings = findings
      .filter(({ assertion }) => assertion && holds(test, assertion))
      .map(({ id }) => id);
  }
  const otherAssertions = assertions.filter((one) => !tests.some((test) => holds(test, one)));
  return { tests, gap, otherAssertions };
}

function gapIn(verification?: Verification): string | undefined {
  if (!verification) return "Verify the task to see which wrong work each test catches.";
  // An audit that a repair has carried over has tried no work of its own.
  const catching = verification.checks.filter(
    ({ name, logs }) => CATCHING_CHECKS.includes(name) || (name === AUDIT && logs.length > 0),
  );
  const missing = catching.find(({ isLeftOut, failure }) => isLeftOut ?? failure);
  if (missing)
    return `The ${missing.name} check has not run to its end, so a test may catch more than shows here.`;
  const silent = catching.filter(({ status, catches }) => status !== "skipped" && !catches);
  if (silent.length) {
    const remedy = silent.every(({ name }) => name === AUDIT) ? "audit" : "verification";
    return `This ${remedy} did not record which test caught what. A new one will.`;
  }
  const wasTried =
    verification.coverage?.wrong || catching.some((one) => one.catches?.refusals.length);
  return wasTried
    ? undefined
    : "No wrong work could be tried, so nothing shows what a test catches.";
}

function holds({ sources }: TestView, { file, line = 1 }: Assertion): boolean {
  return sources.some(
    (source) =>
      source.file === file &&
      line >= source.line &&
      line < source.line + source.text.split("\n").length,
  );
}

async function testsOfStep(
  task: Task,
  taskStep: TaskStep,
  checks: CheckResult[],
): Promise<TestView[]> {
  const step = taskStep.name;
  const resultsOf = (check: string): TestResult[] => {
    const prefix = step ? `${step}: ` : "";
    return (checks.find(({ name }) => name === check)?.tests ?? [])
      .filter(({ name }) => name.startsWith(prefix))
      .map((test) => ({ ...test, name: test.name.slice(prefix.length) }));
  };
  const [oracle, nop] = [resultsOf("oracle"), resultsOf("nop")];
  const files = (await new TaskSource(task.files).textsBelow(...taskStep.testFolders)).filter(
    isCode,
  );
  const roster = new Roster(files, blocksOf(await TestCode.read(task, taskStep)), step);
  for (const { name, status } of oracle) roster.named(name).failsOracle ||= status === "failed";
  for (const { name, status } of nop) roster.named(name).failsNothingDone ||= status === "failed";

  // Work that kept the tests from running has no step, and any of them may have met it.
  const refusals = checks.flatMap(({ name: check, catches }) =>
    (catches?.refusals ?? [])
      .filter((refusal) => refusal.step === undefined || refusal.step === step)
      .map((refusal) => ({ check, refusal, ...outcomeOf(refusal, catches?.tests ?? [], roster) })),
  );
  if (!roster.tests.length) {
    const whole = { ...blankTest("test.sh", step), sources: files.map((file) => sourceOf(file)) };
    const caught = refusals.map(({ check, refusal: { work, detail } }) => ({
      check,
      work,
      detail,
      isAlone: false,
    }));
    return files.length ? [{ ...whole, caught }] : [];
  }
  for (const { check, refusal, failed, reported } of refusals) {
    const { work, detail, hasNoAnswer, ran } = refusal;
    const silent =
      ran === roster.tests.length ? [] : roster.tests.filter((test) => !reported.has(test));
    for (const test of silent) test.unreported++;
    for (const test of [...failed].filter((one) => !(hasNoAnswer && one.failsNothingDone)))
      test.caught.push({ check, work, detail, isAlone: failed.size === 1 && !silent.length });
  }
  return roster.tests;
}

function outcomeOf(
  { failed, unreported }: Refusal,
  names: string[],
  roster: Roster,
): Record<"failed" | "reported", Set<TestView>> {
  const testsAt = (isAmong: (place: number) => boolean): Set<TestView> =>
    new Set(names.filter((_, place) => isAmong(place)).map((name) => roster.named(name)));
  const [failing, silent] = [new Set(failed), new Set(unreported)];
  return {
    failed: testsAt((place) => failing.has(place)),
    reported: testsAt((place) => !silent.has(place)),
  };
}

function blankTest(name: string, step?: string): TestView {
  const known = { failsOracle: false, failsNothingDone: false, isIdle: false, unreported: 0 };
  return { name, step, ...known, sources: [], caught: [], findings: [], assertions: [] };
}

function sourceOf({ file, text }: TextFile, line = 1): Source {
  return { file, line, text: shorten(text.trimEnd(), MOST_CHARACTERS) };
}

/** The tests of one step: those in its code, and then any other that their runner names. */
class Roster {
  readonly tests: TestView[] = [];
  private readonly declared: { test: TestView; file: string; owner?: string }[] = [];
  private readonly byName = new Map<string, TestView>();

  constructor(
    files: TextFile[],
    blocks: Block[],
    private readonly step?: string,
  ) {
    for (const { file, text } of files) {
      const all = text.split("\n");
      let owner: string | undefined;
      for (const { name, isTest, line, lines } of blocks.filter((block) => block.file === file)) {
        const first = lines[0] ?? "";
        if (/^\w/.test(first)) owner = /^class (\w+)/.exec(first)?.[1];
        if (!name || !isTest) continue;
        // A block has no comments, and the reader needs them.
        const indent = new RegExp(`^[ \\t]{0,${first.search(/\S/)}}`, "gm");
        const own = all
          .slice(line - 1, line - 1 + lines.length)
          .join("\n")
          .replace(indent, "");
        const test = { ...blankTest(name, step), sources: [sourceOf({ file, text: own }, line)] };
        this.tests.push(test);
        this.declared.push({ test, file: path.posix.basename(file), owner });
      }
    }
  }

  /** The cases of a test with parameters are one test. */
  named(reported: string): TestView {
    const name = reported.replace(/\[.*\]$/s, "");
    const test = this.byName.get(name) ?? this.find(name) ?? this.add(name);
    this.byName.set(name, test);
    return test;
  }

  private find(name: string): TestView | undefined {
    const parts = name.split(/::|\./);
    const alike = this.declared.filter(({ test }) => [name, parts.at(-1)].includes(test.name));
    const fit = ({ file, owner = "" }: (typeof alike)[number]): number =>
      2 * Number(name.includes(file)) + Number(parts.includes(owner));
    // Of two with one name in one place, the later is the one that runs.
    return alike.toSorted((a, b) => fit(a) - fit(b)).at(-1)?.test;
  }

  private add(name: string): TestView {
    const test = blankTest(name, this.step);
    this.tests.push(test);
    return test;
  }
}
