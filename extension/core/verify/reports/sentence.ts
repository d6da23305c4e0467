// A verdict in one sentence, for a reviewer who has just opened the task.
import { FINDING_KINDS, type FindingKind } from "../../task/kinds";
import { plural } from "../../util/text";
import { gapOf, openFindings, type Verification } from "../results/verdict";
import { verdictInWords, waiversBehind } from "../results/waived";

const FAULTS: Record<FindingKind, string> = {
  broken: "it does not work as it stands",
  flaky: "its result changes from run to run",
  weak: "it can be passed without doing the work right",
  unfair: "right work can fail",
  exposed: "its grader is open to a common cheat",
  style: "its files need tidying",
};

const LIST = new Intl.ListFormat("en-US");

export function verdictSentence(verification: Verification): string {
  const { verdict, checks, isStale, caveat = "" } = verification;
  if (isStale) return `Its last verdict, ${verdict}, no longer holds. ${caveat}`;
  if (verdict === "gold") return goldSentence(verification);
  if (verdict === "error") {
    const failure = checks.find(({ status }) => status === "error")?.failure;
    return `This task could not be judged. ${failure?.message ?? ""}`.trim();
  }
  if (verdict === "partial") {
    const gap = gapOf(verification)?.message ?? "Some checks were left out.";
    return `No fault is open, but this task is not shown to be sound. ${gap}`;
  }
  const kinds = new Set(openFindings(verification).map(({ kind }) => kind));
  const faults = FINDING_KINDS.filter((kind) => kinds.has(kind)).map((kind) => FAULTS[kind]);
  return `This task ${verdict === "failed" ? "has failed" : "is flagged"}: ${faults.join(", and ")}.`;
}

/** Such as "gold with 1 waiver", for a gold that would be flagged but for a waiver or a lowered rule. */
export function excusedGold(verification: Verification): string | undefined {
  const { verdict, checks } = verification;
  if (waiversBehind(verification)) return verdictInWords(verification);
  const isLowered = verdict === "gold" && checks.some(({ lowered }) => lowered);
  return isLowered ? "gold with a lowered rule" : undefined;
}

function goldSentence(verification: Verification): string {
  const waivers = waiversBehind(verification);
  const lowered = [...new Set(verification.checks.flatMap((check) => check.lowered ?? []))];
  const excuses = [
    ...(waivers ? [`${plural(waivers, "finding is", "findings are")} waived`] : []),
    ...(lowered.length ? [`the settings lower ${LIST.format(lowered)}`] : []),
  ];
  return excuses.length
    ? `This task is gold only because ${LIST.format(excuses)}.`
    : "This task is gold: every check ran and passed.";
}
