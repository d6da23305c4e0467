// The oracle still scores 1, doing nothing still scores 0, and verification finds nothing new.
import { rm } from "node:fs/promises";
import path from "node:path";
import { copyTree } from "../../files/tree";
import { NOT_JUDGED } from "../../propose/judge/blame";
import { objectionOf } from "../../propose/judge/judge";
import type { Objection, Proof } from "../../review/proposals/proposal";
import { hasOracle, loadTask, type Task } from "../../task/task";
import { settleAll } from "../../util/operation";
import { plural } from "../../util/text";
import { defectOf, idOf } from "../../verify/probes/probe";
import { type Echo, isOpen, openFindings } from "../../verify/results/verdict";
import { allFindings, isClaimed, isSameFinding, probeFor } from "../claims";
import { checkOf, type Comparison, hasRun, isSound, type Part, type Side } from "./part";
import { Player } from "./player";

/** The proof rests on these, so one that cannot be judged leaves it unproven. */
const BASIC_CHECKS = ["static", "build", "oracle", "nop", "repeat", "probes"];

export interface Verified extends Part {
  /** The task had these all along, and only its repaired form lets the checks see them. */
  revealed: Echo[];
  /** The tests are weak, which at least shows that they can be passed. */
  wrongWorkPasses: boolean;
}

export async function proveVerification(comparison: Comparison): Promise<Verified> {
  const { before, after, claims } = comparison;
  const earlier = allFindings(before.verification).filter(({ severity }) => severity !== "info");
  const claimedWork = new Set(claims.probes.map(({ work }) => idOf(work)));
  const toldElsewhere = after.probes.filter(
    ({ probe }) => probe && claimedWork.has(idOf(probe.work)),
  );
  const open = allFindings(after.verification).filter(isOpen);
  const unknown = open.filter(
    (finding) =>
      !isClaimed(claims, finding) &&
      !toldElsewhere.some((kept) => defectOf(kept) === finding.defect) &&
      !earlier.some((one) => isSameFinding(one, finding)),
  );
  const revealed = await revealedAmong(comparison, unknown);
  const fresh = unknown.filter((finding) => !revealed.includes(finding));
  const unjudged = unjudgedChecks(comparison);
  const blockers = [
    ...fresh.map((finding) => {
      const objection = objectionOf(finding.check, finding);
      return { ...objection, message: `The repair brings a new finding. ${objection.message}` };
    }),
    ...unjudged,
  ];
  const unwaived = open.filter((finding) =>
    earlier.some((one) => one.waiver && isSameFinding(one, finding)),
  );
  // An audit ends with an edit, and so does a winning rollout that stood in for an oracle.
  const unseen = earlier
    .filter(
      (finding) => isOpen(finding) && !isClaimed(claims, finding) && !hasRun(after, finding.check),
    )
    .map(
      ({ check, message }) =>
        `This is not repaired, and would no longer be reported until the ${check} check runs again: ${message}`,
    );
  const wouldPass = after.verification.verdict === "gold";
  const row = (
    name: string,
    title: string,
    outcomeOf: (side: Side) => string,
  ): Proof["runs"][number] => {
    const isBarred =
      fresh.some(({ check }) => check === name) || checkOf(after, name)?.status === "error";
    const status = isBarred ? "fail" : isSound(after, name) ? "pass" : "skipped";
    return { title, before: outcomeOf(before), after: outcomeOf(after), status };
  };
  return {
    revealed,
    blockers,
    cautions: wouldPass ? unseen.map((message) => ({ code: "finding-unseen", message })) : [],
    hasPassed:
      isSound(after, "oracle") || after.verification.checks.some(({ tried }) => tried?.accepted),
    wrongWorkPasses: open.some(
      (one) => one.kind === "weak" && one.check !== "nop" && probeFor(one),
    ),
    runs: [
      row("oracle", "The oracle", oracleOutcome),
      row("nop", "Doing nothing", nopOutcome),
      {
        title: "Full verification",
        before: verdictOf(before),
        after: verdictOf(after),
        status: blockers.length ? "fail" : "pass",
      },
    ],
    notes: [
      ...(wouldPass || blockers.length ? [] : unseen),
      ...revealed.map(({ message }) => `The checks could not see this before: ${message}`),
      ...unwaived.map(
        ({ message }) => `A waiver ends with an edit, so this is open again: ${message}`,
      ),
    ],
  };
}

function verdictOf({ verification }: Side): string {
  const { length } = openFindings(verification);
  return verification.verdict + (length ? `, ${plural(length, "finding")}` : "");
}

function scoreIn(side: Side, name: string, right: string): string {
  if (!hasRun(side, name)) return "not judged";
  const own = allFindings(side.verification).filter(
    ({ check, severity }) => check === name && severity !== "info",
  );
  const score = own
    .map(({ message }) => / scores (-?\d+(?:\.\d+)?)/.exec(message)?.[1])
    .find(Boolean);
  return score ?? (isSound(side, name) && (name === "oracle" || !own.length) ? right : "no reward");
}

function oracleOutcome(side: Side): string {
  return hasOracle(side.task) ? scoreIn(side, "oracle", "1") : "none";
}

function nopOutcome(side: Side): string {
  return scoreIn(side, "nop", "0");
}

function unjudgedChecks({ before, after }: Comparison): Objection[] {
  if (checkOf(after, "build")?.status === "fail") {
    return [{ code: "build-failed", message: "The task does not build, so nothing can be shown." }];
  }
  return after.verification.checks.flatMap(({ name, failure }) => {
    const wasSo =
      !BASIC_CHECKS.includes(name) && checkOf(before, name)?.failure?.code === failure?.code;
    if (!failure || wasSo) return [];
    const message = `The ${name} check could not be judged. ${failure.message} ${failure.remedy}`;
    return { code: NOT_JUDGED, message, evidence: failure.detail };
  });
}

function solutionOf({ files, steps }: Task): string[] {
  const folders = steps.flatMap(({ solutionFolder }) => solutionFolder ?? []);
  return [...new Set(folders)].filter((folder) => files.some((file) => file.path === folder));
}

/**
 * Checks try only some work, and some need a sound oracle, so a finding that was not reported may
 * still be old. Where work shows it, playing that on the task as it was decides.
 */
async function revealedAmong(comparison: Comparison, findings: Echo[]): Promise<Echo[]> {
  const { bench, before, after, operation } = comparison;
  if (!findings.length) return [];
  const isNewOracle = !isSound(before, "oracle") && isSound(after, "oracle");
  const copy = await bench.copy(before.task.folder, before.task.name);
  try {
    for (const folder of isNewOracle ? solutionOf(after.task) : []) {
      await rm(path.join(copy, folder), { recursive: true, force: true });
      await copyTree(path.join(after.task.folder, folder), path.join(copy, folder));
    }
    const control = await loadTask(copy);
    const isOtherOracle = control.hash !== before.task.hash;
    const player = new Player(bench.runtime, control, before.verification.image, operation);
    // Tests that did not run, or that no oracle could pass, would refuse any work.
    const didGrade =
      hasRun(before, "nop") && (isSound(before, "oracle") || !hasOracle(before.task));
    const isOld = async (finding: Echo): Promise<boolean> => {
      const wasBlind = !hasRun(before, finding.check);
      if (isOtherOracle && finding.rule.startsWith("oracle-")) return false;
      if (BASIC_CHECKS.includes(finding.check))
        return wasBlind && !isOtherOracle && finding.severity === "warn";
      if (control.hash === after.task.hash) return true;
      const probe = didGrade && probeFor(finding);
      if (!probe) return wasBlind || isNewOracle;
      const { passes, isVoid } = await player.play(probe.work);
      return !isVoid && passes !== (probe.expect === "pass");
    };
    const answers = await settleAll(findings.map(isOld));
    return findings.filter((_, index) => answers[index]);
  } finally {
    await bench.discardCopy(copy);
  }
}
