import colors from "picocolors";
import type { Bundle } from "../../core/review/triage";
import { plural, printable } from "../../core/use-cases/common";
import { formatVerdict } from "./verdict-text";
import {
  currentDecision,
  currentVerification,
  DECISIONS,
  groupByFinding,
  inReviewOrder,
  isBarred,
  isWaiting,
} from "../../core/use-cases/review";
import { briefCoverage, isOpen } from "../../core/use-cases/verdicts";
import type { Outcome } from "../command";
import { indent, table } from "../format";
import { describeFailure } from "../remedies";

export function queueOutcome(bundles: Bundle[]): Outcome {
  const waiting = inReviewOrder(bundles.filter(isWaiting));
  const groups = groupByFinding(waiting).map(({ bundles: members, ...group }) => ({
    ...group,
    tasks: members.map(({ path }) => path),
  }));
  const tasks = bundles.map((bundle) => ({
    path: bundle.path,
    verdict: currentVerification(bundle)?.verdict ?? null,
    coverage: currentVerification(bundle)?.coverage ?? null,
    lint: bundle.lint?.findings.filter(isOpen) ?? null,
    staleReason: bundle.verification?.staleReason ?? null,
    imagesUnchecked: bundle.verification?.imagesUnchecked ?? false,
    decision: currentDecision(bundle.decision) ?? null,
    note: bundle.decision?.note ?? null,
    isReopened: bundle.decision?.isReopened ?? false,
    isBarred: isBarred(bundle.decision),
    duplicates: (bundle.duplicates ?? []).map(({ folder, ...duplicate }) => duplicate),
    error: bundle.failure ?? null,
  }));

  const sections = groups.map(({ rule, severity, kind, templates, example, tasks: paths }) => {
    const graders = templates ? `, ${plural(templates, "grader template")}` : "";
    const title = `${colors.bold(rule)} (${severity}, ${plural(paths.length, "task")}${graders}) ${colors.dim(kind)}`;
    return `${title}\n${indent(`${colors.dim(printable(example))}\n${printable(paths.join("\n"))}`, 2)}`;
  });
  const rows = waiting.map((bundle) => [
    printable(bundle.path),
    verdictOf(bundle),
    briefCoverage(currentVerification(bundle)?.coverage),
    printable(remarksOn(bundle)),
  ]);
  const counts = DECISIONS.map(
    (kind) => `${tasks.filter(({ decision }) => decision === kind).length} ${kind}`,
  );
  const unchecked = bundles.find(({ verification }) => verification?.imagesUnchecked);
  const caveat = unchecked ? " No engine answered, so base images were not checked." : "";
  const summary = `${waiting.length} waiting, ${counts.join(", ")}.${caveat}`;
  const queue = rows.length ? [table(["Waiting", "Verdict", "Covered", "Remarks"], rows)] : [];
  return { json: { tasks, groups }, text: [...sections, ...queue, summary].join("\n\n") };
}

function verdictOf(bundle: Bundle): string {
  const verification = currentVerification(bundle);
  return verification
    ? formatVerdict(verification)
    : colors.dim(bundle.verification ? "stale" : "not verified");
}

function remarksOn({
  decision,
  failure,
  verification,
  duplicates: [nearest] = [],
}: Bundle): string {
  return [
    failure && describeFailure(failure),
    verification?.isStale && !decision?.isReopened && verification.caveat,
    decision?.isReopened && `edited since it was marked ${decision.decision}`,
    isBarred(decision) && "barred until it is approved",
    nearest &&
      `${Math.floor(100 * nearest.similarity)}% like ${nearest.path}${nearest.isRejected ? ", which was rejected" : ""}`,
  ]
    .filter(Boolean)
    .join("; ");
}
