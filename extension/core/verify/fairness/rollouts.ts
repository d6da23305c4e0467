// The tests that every attempt fails while it passes the rest. Rollouts arrive at any time, so
// this is worked out whenever a verdict is given, and is never stored with it.
import type { TestResult } from "../../environment/grade";
import type { Job } from "../../runs/jobs/jobs";
import type { Trial } from "../../runs/jobs/trials";
import { isPass } from "../../runs/rates/statistics";
import { readTestRuns } from "../../runs/views/test-runs";
import type { Task } from "../../task/task";
import { compareText, plural } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { failedAssertion } from "../assertion";
import { type CheckFinding, report } from "../check";
import { countPassed } from "../earned/test-table";
import { judgeCheck, type Verification } from "../results/verdict";
import { TestCode } from "../survey/test-code";

const MIN_ATTEMPTS = 3;
const MAX_ATTEMPTS = 40;
const MAX_NOTES = 3;

interface Attempt {
  tests: TestResult[];
  output: string;
  /** The name of the step that it lost. */
  part?: string;
}

/** Notes flag nothing, so the verdict stays as it is. */
export async function withRolloutNotes(
  verification: Verification,
  workspace: Workspace,
  task: Task,
  jobs: Job[],
): Promise<Verification> {
  const findings = await rolloutNotes(task, jobs);
  if (!findings.length) return verification;
  const leniency = { levels: workspace.settings.rules, waivers: [] };
  const notes = judgeCheck("fairness", report("", { findings }), leniency).findings;
  const checks = verification.checks.map((check) =>
    check.name === "fairness" ? { ...check, findings: [...check.findings, ...notes] } : check,
  );
  return { ...verification, checks };
}

async function rolloutNotes(task: Task, jobs: Job[]): Promise<CheckFinding[]> {
  const trials = jobs.flatMap((job) => job.trials.filter((trial) => isAttempt(trial, task)));
  if (trials.length < MIN_ATTEMPTS || trials.some(({ reward }) => isPass(reward ?? 0))) return [];
  const newest = trials.toSorted((a, b) => compareText(b.startedAt, a.startedAt));
  const attempts: Attempt[] = [];
  for (const trial of newest.slice(0, MAX_ATTEMPTS)) {
    const gradings = await readTestRuns(trial);
    const lost = gradings.find(({ tests }) => tests.some(({ status }) => status === "failed"));
    if (lost) attempts.push(lost);
  }
  const [latest] = attempts;
  const taskStep = task.steps.find(({ name }) => name === latest?.part) ?? task.steps[0];
  if (!latest || !taskStep || attempts.some(({ part }) => part !== latest.part)) return [];
  const { names, nearMisses } = alwaysFailed(attempts);
  const code = await TestCode.read(task, taskStep);
  return names.map((name) => {
    const assertion = failedAssertion(code, latest, name);
    return {
      rule: "always-failed-test",
      severity: "info",
      message: `All of ${plural(attempts.length, "attempt")} fail ${name}, and ${nearMisses} of them pass every test that any attempt passes.`,
      fix: "Read their work against the instruction. The test may ask for what is not stated, or be the hard part.",
      file: assertion?.file,
      line: assertion?.line,
      assertion,
      evidence: latest.tests.find((test) => test.name === name)?.message,
    };
  });
}

/** A simulation slips at random, and a harness changes what the agent is told. */
function isAttempt({ policy, reward, harness, cheat, task }: Trial, own: Task): boolean {
  return (
    [own.hash, own.filesHash].includes(task.hash) &&
    ["model", "replay"].includes(policy.kind) &&
    reward !== null &&
    !harness &&
    !cheat
  );
}

/** None unless they are few, and half of the attempts fail nothing else. */
export function alwaysFailed(attempts: Attempt[]): { names: string[]; nearMisses: number } {
  const failed = attempts.map((attempt) => named(attempt, "failed"));
  const names = (failed[0] ?? []).filter((name) => failed.every((own) => own.includes(name)));
  const nearMisses = attempts.filter(
    (one) => named(one, "failed").length === names.length && countPassed(one) >= names.length,
  ).length;
  const standOut =
    attempts.length >= MIN_ATTEMPTS &&
    names.length <= MAX_NOTES &&
    2 * nearMisses >= attempts.length;
  return { names: standOut ? names : [], nearMisses };
}

function named({ tests }: Attempt, wanted: TestResult["status"]): string[] {
  return tests.filter(({ status }) => status === wanted).map(({ name }) => name);
}
