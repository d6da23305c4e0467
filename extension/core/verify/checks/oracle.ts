import type { LegGrade } from "../../environment/grade";
import { networkFaultIn } from "../../sandbox/network-faults";
import { findingFrom } from "../../task/finding";
import { solveScriptOf } from "../../task/lint/source";
import type { TaskPart } from "../../task/parts";
import { hasOracle, testScriptOf } from "../../task/task";
import { type Failure, toFailure } from "../../errors/errors";
import { formatReward } from "../../util/format-reward";
import { escapeRegExp, lastLines, plural } from "../../util/text";
import { type CheckFinding, type CheckReport, couldNotJudge, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import type { OracleRun, OracleWork } from "../experiment/oracle-run";
import { inPart, isTaskFault, testLogs, testsOf } from "../experiment/outcome";
import { TestCode } from "../survey/test-code";

const EVIDENCE_LINES = 20;

/** Flags of a grade that are part of another finding, or only say something of a rollout. */
const TOLD_ELSEWHERE = ["tests-did-not-run"];

/** The part in which the oracle first fell short, or else the last one. */
interface Shortfall {
  index: number;
  part: TaskPart;
  work?: OracleWork;
  leg?: LegGrade;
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
  const { grade, parts } = run;
  const outputs = parts.map(({ output }, index) => ({
    name: `Oracle${inPart(grade.legs[index])}`,
    text: output,
  }));
  const details = { logs: [...outputs, ...testLogs(grade)], tests: testsOf(grade) };
  const short = grade.legs.findIndex((leg) => leg.rewards?.reward !== 1);
  const late = parts.findIndex(({ timedOut }) => timedOut);
  const index = [short, late, grade.legs.length - 1].find((place) => place >= 0) ?? 0;
  const part = experiments.task.parts[index] as TaskPart;
  const at: Shortfall = { index, part, work: parts[index], leg: grade.legs[index] };

  const isRight = grade.reward === 1 && grade.legs.length === experiments.task.parts.length;
  const offline = isRight ? undefined : await networkTrouble(experiments, at);
  if (offline) return couldNotJudge(offline, details);
  const findings = [
    ...(isRight ? lateFindings(at) : [await faultOf(experiments, run, at)]),
    ...grade.legs.flatMap(({ flags }) =>
      flags.filter(({ rule }) => !TOLD_ELSEWHERE.includes(rule)),
    ),
  ].map((finding) => ({ ...finding, scene: { part: index, solved: true } }));
  const passed = details.tests.filter(({ status }) => status === "passed").length;
  const count = details.tests.length
    ? `${passed} of ${plural(details.tests.length, "test")} pass.`
    : "";
  return report(isRight ? `The oracle scores 1. ${count}`.trim() : count, { ...details, findings });
}

/** A task that may use the internet is not at fault when this engine has none to give. */
async function networkTrouble(
  experiments: Experiments,
  { index, part, work, leg }: Shortfall,
): Promise<Failure | undefined> {
  const { blueprint, parts } = await experiments.build();
  const { agentNetwork, verifierNetwork } = parts[index] ?? {};
  const didNotRun = leg?.flags.find(({ rule }) => rule === "tests-did-not-run");
  const remedy =
    "Verify it on an engine with a network, or install what it needs in the Dockerfile.";
  const inTests = verifierNetwork === "public" && networkFaultIn(leg?.output ?? "");
  if (inTests && (didNotRun ?? (blueprint.forcedOffline && !leg?.tests.length))) {
    const message = `The tests did not run${inPart(leg)}: they could not reach the network.`;
    return { code: "tests-did-not-run", message, remedy, file: didNotRun?.file, detail: inTests };
  }
  const inOracle = agentNetwork === "public" && networkFaultIn(work?.output ?? "");
  if (!inOracle) return undefined;
  const message = `The oracle could not reach the network${inPart(leg)}.`;
  return {
    code: "oracle-offline",
    message,
    remedy,
    file: solveScriptOf(part),
    detail: inOracle,
  };
}

function timeoutFinding({ part, work, leg }: Shortfall): CheckFinding {
  const limit = part.agent.timeoutSec ? `the agent's ${part.agent.timeoutSec} s` : "its time limit";
  return {
    rule: "oracle-timeout",
    severity: "fail",
    message: `The oracle does not finish within ${limit}${inPart(leg)}.`,
    fix: "Find what it waits for, or raise agent.timeout_sec in task.toml.",
    file: solveScriptOf(part),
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
  const { part, work, leg } = at;
  if (work?.timedOut) return timeoutFinding(at);
  const didNotRun = leg?.flags.find(({ rule }) => rule === "tests-did-not-run");
  if (didNotRun) return { ...didNotRun, severity: "fail" };
  if (grade.failure) return findingFrom(grade.failure, "fail");
  const unimported = work?.exitCode ? undefined : await missingModule(experiments, at);
  if (unimported) return unimported;

  const reward = leg?.rewards?.reward ?? grade.reward;
  const scores = `The oracle scores ${formatReward(reward)}${inPart(leg)}, not 1`;
  const common = {
    rule: reward > 1 ? "oracle-above-1" : "oracle-below-1",
    severity: "fail",
  } as const;
  const testScript = testScriptOf(experiments.task, part);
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
      file: solveScriptOf(part),
      line: line ? Number(line) : undefined,
      evidence: lastLines(work.output.trim() ? work.output : (leg?.output ?? ""), EVIDENCE_LINES),
    };
  }
  const failed = leg?.tests.filter(({ status }) => status === "failed") ?? [];
  const others = failed.length > 1 ? ` and ${plural(failed.length - 1, "other")} fail` : " fails";
  return {
    ...common,
    message: failed[0] ? `${scores}: ${failed[0].name}${others}.` : `${scores}.`,
    fix: "Compare the oracle's output with the instruction, then correct the oracle or the tests.",
    file: testScript,
    ...(await placeOfFailure(experiments, at, failed[0]?.name)),
    evidence: lastLines(leg?.output ?? "", EVIDENCE_LINES) || undefined,
  };
}

async function missingModule(
  experiments: Experiments,
  at: Shortfall,
): Promise<CheckFinding | undefined> {
  const output = at.leg?.output ?? "";
  const [evidence, name] = /ModuleNotFoundError: No module named '([\w.]+)'/.exec(output) ?? [];
  if (!name || at.leg?.tests.some(({ status }) => status === "passed")) return undefined;
  const code = await TestCode.read(experiments.task, at.part);
  const place = code.find(new RegExp(`^(from|import) ${escapeRegExp(name)}\\b`, "m"));
  return (
    place && {
      rule: "tests-did-not-run",
      severity: "fail",
      message: `The tests did not run${inPart(at.leg)}: they cannot import ${name}.`,
      fix: "Install it in the Dockerfile. If the oracle is to write it, see that the tests look there.",
      ...place,
      evidence,
    }
  );
}

/** The line that a traceback gives, else the one on which the test begins. */
async function placeOfFailure(
  { task }: Experiments,
  { part, leg }: Shortfall,
  testName: string | undefined,
): Promise<{ file: string; line?: number } | undefined> {
  const code = await TestCode.read(task, part);
  for (const { file } of code.files) {
    const name = escapeRegExp(file.replace(/^(steps\/[^/]+\/)?tests\//, ""));
    const line = new RegExp(`(?:^|/tests/)${name}(?:", line |:)(\\d+)`, "m").exec(
      leg?.output ?? "",
    );
    if (line) return { file, line: Number(line[1]) };
  }
  const word = /(\w+)(\[.*\])?$/.exec(testName ?? "")?.[1];
  return word ? code.find(new RegExp(`\\b${word}\\b`)) : undefined;
}
