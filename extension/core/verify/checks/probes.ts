import { EnvwrightError, type Failure, toFailure } from "../../errors/errors";
import type { TaskStep } from "../../task/steps";
import { testScriptOf } from "../../task/task";
import { formatReward } from "../../util/format-reward";
import { settleAll } from "../../util/operation";
import { lastLines, plural } from "../../util/text";
import { assertionOn, failedAssertion } from "../assertion";
import { noteRefusal } from "../catches/notes";
import { type Assertion, type CheckFinding, type CheckReport, report, skipped } from "../check";
import type { Experiments } from "../experiment/experiments";
import { isAccepted } from "../experiment/outcome";
import { isWorkedOn } from "../experiment/scenario";
import { playProbe } from "../probes/play";
import { defectOf, type KeptProbe, type Probe } from "../probes/probe";
import { textOf } from "../probes/text";
import { TestCode } from "../survey/test-code";

interface Result {
  kept: KeptProbe;
  /** Unset where the tests' word says nothing of this probe. */
  passes?: boolean;
  finding?: CheckFinding;
  failure?: Failure;
}

const MAX_PATHS = 20;

export async function check(subject: Experiments & { probes: KeptProbe[] }): Promise<CheckReport> {
  if (!subject.probes.length) return skipped("The task has no probes.");
  const results = await settleAll(
    subject.probes.map((kept) =>
      judge(subject, kept).catch((error: unknown): Result => {
        const failure = toFailure(error);
        return { kept, failure: { ...failure, message: `Probe ${kept.id}: ${failure.message}` } };
      }),
    ),
  );
  const judged = results.filter(({ passes }) => passes !== undefined);
  const wrong = judged.filter(({ kept }) => kept.probe?.expect === "fail");
  const fair = judged.filter(({ kept }) => kept.probe?.expect === "pass");
  const right = judged.filter(({ finding }) => !finding);
  const lines = results.map(({ kept: { id, probe }, passes, finding }) => {
    const label = passes === undefined ? "void " : finding ? "WRONG" : "right";
    return `${label}  ${id}  ${probe ? `must ${probe.expect}, from ${probe.origin}` : ""}`;
  });
  return report(`${right.length} of ${plural(results.length, "probe")} gave the right result.`, {
    findings: results.flatMap(({ finding }) => finding ?? []),
    failure: results.find(({ failure }) => failure)?.failure,
    tried: {
      wrong: wrong.length,
      caught: wrong.filter(({ passes }) => !passes).length,
      fair: fair.length,
      accepted: fair.filter(({ passes }) => passes).length,
    },
    logs: [{ name: "Probes", text: lines.join("\n") }],
  });
}

async function judge(experiments: Experiments, kept: KeptProbe): Promise<Result> {
  if (kept.failure) throw EnvwrightError.from(kept.failure);
  const { task } = experiments;
  const { expect, origin, note, fix, work } = kept.probe;
  const { scene } = work;
  const name = `The probe ${kept.id}, from ${origin}${note ? ` (${note})` : ""},`;
  const outdated = (why: string): Result => {
    const message = `${name} no longer applies: ${why}.`;
    const finding = { rule: "probe-void", message, fix: "Remove it, or make it anew." };
    return { kept, finding: { ...finding, severity: "warn", defect: defectOf(kept) } };
  };
  if ((scene?.stepIndex ?? 0) >= task.steps.length) return outdated("its step is gone");
  if (scene && isWorkedOn(scene) && !scene.rollout && !(await experiments.reference()))
    return outdated("it starts from an oracle, and the task has none");
  const { grade, isVoid } = await playProbe(experiments, work);
  // Work that stops after its step is judged by that step.
  const passes = isAccepted(grade, scene && !scene.solved ? scene.stepIndex : undefined);
  if (isVoid) return outdated("its change does not fit the oracle's work");
  NOTE: if (expect === "fail" && !passes)
    noteRefusal(experiments, "probes", grade, `the probe ${kept.id}, from ${origin}`, note);
  if (passes === (expect === "pass")) return { kept, passes };

  const short = grade.stepGrades.findIndex(({ rewards }) => (rewards?.reward ?? 0) < 1);
  const index = passes ? (scene?.stepIndex ?? 0) : Math.max(0, short);
  const [taskStep, stepGrade] = [task.steps[index] as TaskStep, grade.stepGrades[index]];
  const code = await TestCode.read(task, taskStep);
  const score = grade.reward === null ? "gets no reward" : `scores ${formatReward(grade.reward)}`;
  const about = passes
    ? {
        rule: "probe-passes",
        message: `${name} must fail, and gets full reward.`,
        fix: fix ?? "Have the tests refuse this work. If it is right after all, remove the probe.",
        assertion: assertionFor(code, kept.probe),
      }
    : {
        rule: "probe-fails",
        message: `${name} must pass, and ${score}.`,
        fix: fix ?? "Have the tests accept this work. If it is wrong after all, remove the probe.",
        assertion: stepGrade && failedAssertion(code, stepGrade),
        evidence: lastLines(stepGrade?.output ?? "", 15) || grade.failure?.message,
      };
  const finding: CheckFinding = {
    ...about,
    severity: "fail",
    file: testScriptOf(task, taskStep),
    script: textOf(work),
    scene: work.script === undefined && !work.actions ? scene : undefined,
    defect: defectOf(kept),
  };
  return { kept, passes, finding };
}

/** Work mostly ends by writing its answer, so the last path that the tests know is taken. */
function assertionFor(code: TestCode, { work }: Probe): Assertion | undefined {
  const mutation = work.scene?.mutation;
  if (mutation && "path" in mutation) return assertionOn(code, mutation.path);
  const text = textOf(work) ?? "";
  const named = [...text.matchAll(/\s((?:\/[\w.-]+){2,})/g)].slice(-MAX_PATHS);
  const written = [...text.matchAll(/> ?([\w./-]*[./][\w./-]+)/g)].slice(-MAX_PATHS);
  for (const [, file = ""] of [...named, ...written].reverse()) {
    if (/^\/(dev|tests|solution|bin|usr)\//.test(file)) continue;
    const assertion = assertionOn(code, file);
    if (assertion) return assertion;
  }
  return undefined;
}
