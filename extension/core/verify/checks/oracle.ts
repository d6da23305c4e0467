import type { StepGrade } from "../../environment/grade";
import { networkFaultIn } from "../../sandbox/network-faults";
import { findingFrom } from "../../task/finding";
import { solveScriptOf } from "../../task/lint/source";
import type { TaskStep } from "../../task/steps";
import { hasOracle, testScriptOf } from "../../task/task";
import { type Failure, toFailure } from "../../errors/errors";
import { formatReward } from "../../util/format-reward";
import { escapeRegExp, lastLines, plural } from "../../util/text";
import { type CheckFinding, type CheckReport, couldNotJudge, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import type { OracleRun, OracleWork } from "../experiment/oracle-run";
import { inStep, isTaskFault, testLogs, testsOf } from "../experiment/outcome";
import { TestCode } from "../survey/test-code";

const EVIDENCE_LINES = 20;

/** Flags of a grade that are part of another finding, or only say something of a rollout. */
const TOLD_ELSEWHERE = ["tests-did-not-run"];

/** The step in which the oracle first fell short, or else the last one. */
interface Shortfall {
  index: number;
  taskStep: TaskStep;
  work?: OracleWork;
  stepGrade?: StepGrade;
}

export async function check(experiments: Experiments): Promise<CheckReport> {
  if (!hasOracle(experiments.task)) return skipped("The task has no oracle.");
  let run: OracleRun;
  try {
    run = await experiments.oracle();
  } catch (error) {
    const failure = toFailure(error);
    if (!isTaskFault(failure)) throw error;
    return report("", { findings: [findingFrom(failure, "fail")] });
  }
  const { grade, steps } = run;
  const outputs = steps.map(({ output }, index) => ({
    name: `Oracle${inStep(grade.stepGrades[index])}`,
    text: output,
  }));
  const details = { logs: [...outputs, ...testLogs(grade)], tests: testsOf(grade) };
  const short = grade.stepGrades.findIndex((stepGrade) => stepGrade.rewards?.reward !== 1);
  const late = steps.findIndex(({ timedOut }) => timedOut);
  const index = [short, late, grade.stepGrades.length - 1].find((place) => place >= 0) ?? 0;
  const taskStep = experiments.task.steps[index] as TaskStep;
  const at: Shortfall = { index, taskStep, work: steps[index], stepGrade: grade.stepGrades[index] };

  const isRight = grade.reward === 1 && grade.stepGrades.length === experiments.task.steps.length;
  const offline = isRight ? undefined : await networkTrouble(experiments, at);
  if (offline) return couldNotJudge(offline, details);
  const findings = [
    ...(isRight ? lateFindings(at) : [await faultOf(experiments, run, at)]),
    ...grade.stepGrades.flatMap(({ flags }) =>
      flags.filter(({ rule }) => !TOLD_ELSEWHERE.includes(rule)),
    ),
  ].map((finding) => ({ ...finding, scene: { stepIndex: index, solved: true } }));
  const passed = details.tests.filter(({ status }) => status === "passed").length;
  const count = details.tests.length
    ? `${passed} of ${plural(details.tests.length, "test")} pass.`
    : "";
  return report(isRight ? `The oracle scores 1. ${count}`.trim() : count, { ...details, findings });
}

/** A task that may use the internet is not at fault when this engine has none to give. */
async function networkTrouble(
  experiments: Experiments,
  { index, taskStep, work, stepGrade }: Shortfall,
): Promise<Failure | undefined> {
  const { blueprint, steps } = await experiments.build();
  const { agentNetwork, verifierNetwork } = steps[index] ?? {};
  const didNotRun = stepGrade?.flags.find(({ rule }) => rule === "tests-did-not-run");
  const remedy =
    "Verify it on an engine with a network, or install what it needs in the Dockerfile.";
  const inTests = verifierNetwork === "public" && networkFaultIn(stepGrade?.output ?? "");
  if (inTests && (didNotRun ?? (blueprint.forcedOffline && !stepGrade?.tests.length))) {
    const message = `The tests did not run${inStep(stepGrade)}: they could not reach the network.`;
    return { code: "tests-did-not-run", message, remedy, file: didNotRun?.file, detail: inTests };
  }
  const inOracle = agentNetwork === "public" && networkFaultIn(work?.output ?? "");
  if (!inOracle) return undefined;
  const message = `The oracle could not reach the network${inStep(stepGrade)}.`;
  return {
    code: "oracle-offline",
    message,
    remedy,
    file: solveScriptOf(taskStep),
    detail: inOracle,
  };
}

function timeoutFinding({ taskStep, work, stepGrade }: Shortfall): CheckFinding {
  const limit = taskStep.agent.timeoutSec
    ? `the agent's ${taskStep.agent.timeoutSec} s`
    : "its time limit";
  return {
    rule: "oracle-timeout",
    severity: "fail",
    message: `The oracle does not finish within ${limit}${inStep(stepGrade)}.`,
    fix: "Find what it waits for, or raise agent.timeout_sec in task.toml.",
    file: solveScriptOf(taskStep),
    evidence: lastLines(work?.output ?? "", EVIDENCE_LINES) || undefined,
  };
}

function lateFindings(at: Shortfall): CheckFinding[] {
  return at.work?.timedOut ? [{ ...timeoutFinding(at), severity: "warn" }] : [];
}

async function faultOf(
  experiments: Experiments,
  { grade }: OracleRun,
  at: Shortfall,
): Promise<CheckFinding> {
  const { taskStep, work, stepGrade } = at;
  if (work?.timedOut) return timeoutFinding(at);
  const didNotRun = stepGrade?.flags.find(({ rule }) => rule === "tests-did-not-run");
  if (didNotRun) return { ...didNotRun, severity: "fail" };
  if (grade.failure) return findingFrom(grade.failure, "fail");
  const unimported = work?.exitCode ? undefined : await missingModule(experiments, at);
  if (unimported) return unimported;

  const reward = stepGrade?.rewards?.reward ?? grade.reward;
  const scores = `The oracle scores ${formatReward(reward)}${inStep(stepGrade)}, not 1`;
  const common = {
    rule: reward > 1 ? "oracle-above-1" : "oracle-below-1",
    severity: "fail",
  } as const;
  const testScript = testScriptOf(experiments.task, taskStep);
  if (reward > 1) {
    const fix = "Scale the reward, so that a right answer gets exactly 1.";
    return { ...common, message: `${scores}.`, fix, file: testScript };
  }
  if (work?.exitCode) {
    const line = [...work.output.matchAll(/^\/solution\/solve\.sh: line (\d+):/gm)].at(-1)?.[1];
    return {
      ...common,
      message: `${scores}: solve.sh ends with status ${work.exitCode}.`,
      fix: "Correct solve.sh. It runs as the agent's user, and /tests does not exist yet.",
      file: solveScriptOf(taskStep),
      line: line ? Number(line) : undefined,
      evidence: lastLines(
        work.output.trim() ? work.output : (stepGrade?.output ?? ""),
        EVIDENCE_LINES,
      ),
    };
  }
  const failed = stepGrade?.tests.filter(({ status }) => status === "failed") ?? [];
  const others = failed.length > 1 ? ` and ${plural(failed.length - 1, "other")} fail` : " fails";
  return {
    ...common,
    message: failed[0] ? `${scores}: ${failed[0].name}${others}.` : `${scores}.`,
    fix: "Compare the oracle's output with the instruction, then correct the oracle or the tests.",
    file: testScript,
    ...(await placeOfFailure(experiments, at, failed[0]?.name)),
    evidence: lastLines(stepGrade?.output ?? "", EVIDENCE_LINES) || undefined,
  };
}

async function missingModule(
  experiments: Experiments,
  at: Shortfall,
): Promise<CheckFinding | undefined> {
  const output = at.stepGrade?.output ?? "";
  const [evidence, name] = /ModuleNotFoundError: No module named '([\w.]+)'/.exec(output) ?? [];
  if (!name || at.stepGrade?.tests.some(({ status }) => status === "passed")) return undefined;
  const code = await TestCode.read(experiments.task, at.taskStep);
  const place = code.find(new RegExp(`^(from|import) ${escapeRegExp(name)}\\b`, "m"));
  return (
    place && {
      rule: "tests-did-not-run",
      severity: "fail",
      message: `The tests did not run${inStep(at.stepGrade)}: they cannot import ${name}.`,
      fix: "Install it in the Dockerfile. If the oracle is to write it, see that the tests look there.",
      ...place,
      evidence,
    }
  );
}

/** The line that a traceback gives, else the one on which the test begins. */
async function placeOfFailure(
  { task }: Experiments,
  { taskStep, stepGrade }: Shortfall,
  testName: string | undefined,
): Promise<{ file: string; line?: number } | undefined> {
  const code = await TestCode.read(task, taskStep);
  for (const { file } of code.files) {
    const name = escapeRegExp(file.replace(/^(steps\/[^/]+\/)?tests\//, ""));
    const line = new RegExp(`(?:^|/tests/)${name}(?:", line |:)(\\d+)`, "m").exec(
      stepGrade?.output ?? "",
    );
    if (line) return { file, line: Number(line[1]) };
  }
  const word = /(\w+)(\[.*\])?$/.exec(testName ?? "")?.[1];
  return word ? code.find(new RegExp(`\\b${word}\\b`)) : undefined;
}
