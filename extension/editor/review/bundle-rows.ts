// Incoming bundles in the Review view.
import path from "node:path";
import * as vscode from "vscode";
import { DECISION_LOOKS, VERDICT_LOOKS } from "../../../webview/shared/looks";
import type { Decision } from "../../core/review/decisions";
import type { Duplicate } from "../../core/review/duplicates";
import type { Bundle } from "../../core/review/triage";
import { plural } from "../../core/use-cases/common";
import {
  currentDecision,
  currentVerification,
  groupByFinding,
  inReviewOrder,
  isBarred,
} from "../../core/use-cases/review";
import type { Project } from "../projects/project";
import { troubleRows } from "../tasks/contents";
import { iconOf, joinFacts } from "../ui/tree";
import type { Row } from "../ui/row";
import { explainVerdict, verdictStateOf, verdictWordsOf } from "../verify/verdicts";

export const DECISION_WORDS = {
  approved: "approved",
  rejected: "rejected",
  "needs-fix": "needs a fix",
};

const SEVERITY_VERDICTS = { fail: "failed", error: "error", warn: "flagged" } as const;

export function bundlesOf({ catalog, root }: Project): Bundle[] {
  return catalog.tasks.all.map(({ folder }) => ({
    folder,
    path: path.relative(root, folder),
    verification: catalog.verifications.get(folder),
    lint: catalog.lint.get(folder),
    decision: catalog.decisions.get(folder),
  }));
}

export function storyOf(decision: Decision): string {
  return [
    `${decision.isReopened ? "Before its last edit: " : ""}${DECISION_WORDS[decision.decision]}, says ${decision.by}.`,
    decision.madeOn && `That was decided on its identical copy, ${decision.madeOn}.`,
    decision.duplicateOf && `It is a duplicate of ${decision.duplicateOf}.`,
    decision.note,
  ]
    .filter(Boolean)
    .join(" ");
}

export function bundleRow(project: Project, { folder, decision, lint }: Bundle): Row {
  const { catalog } = project;
  const uri = vscode.Uri.file(folder);
  const label = path.basename(folder);
  const verdict = verdictStateOf(catalog, folder);
  const words = verdictWordsOf(catalog, folder);
  const decided = currentDecision(decision);
  const task = catalog.tasks.holding(folder);
  const twins = catalog.duplicates.get(folder) ?? [];
  const below = [
    ...(task ? troubleRows(project, task, lint) : []),
    ...twins.map((twin) => twinRow(uri, twin)),
  ];
  const [twin] = twins;
  return {
    key: folder,
    label,
    description: joinFacts(
      decided && DECISION_WORDS[decided],
      words,
      decision?.isReopened && (isBarred(decision) ? "edited, still barred" : "reopened"),
      decided
        ? decision?.note
        : twin && `like ${twin.isRejected ? "rejected " : ""}${path.basename(twin.folder)}`,
    ),
    tooltip: [`${label}: ${words}`, explainVerdict(catalog, folder), decision && storyOf(decision)]
      .filter(Boolean)
      .join("\n"),
    icon: iconOf(decided ? DECISION_LOOKS[decided] : VERDICT_LOOKS[verdict]),
    uri,
    kind: `bundle ${decided ? "decided" : "waiting"}`,
    open: ["envwright.openFromQueue", uri],
    children: below.length ? () => below : undefined,
  };
}

function twinRow(own: vscode.Uri, { folder, similarity, isRejected }: Duplicate): Row {
  return {
    key: `twin ${folder}`,
    label: `Near duplicate of ${path.basename(folder)}`,
    description: joinFacts(`${Math.floor(100 * similarity)}% alike`, isRejected && "rejected"),
    icon: isRejected ? ["warning", "warn"] : ["diff"],
    open: ["envwright.compareWith", own, vscode.Uri.file(folder)],
  };
}

/** A heading whose commands act on all of its bundles. None if it has none. */
function groupRow(
  project: Project,
  bundles: Bundle[],
  heading: Omit<Row, "key"> & { key?: string },
): Row[] {
  if (!bundles.length) return [];
  return [
    {
      key: heading.label,
      expanded: true,
      ...heading,
      count: bundles.length,
      kind: joinFacts("group", heading.kind),
      members: bundles.map(({ folder }) => vscode.Uri.file(folder)),
      children: () => inReviewOrder(bundles).map((bundle) => bundleRow(project, bundle)),
    },
  ];
}

/** By finding, a bundle shows under each of its rules, since one bad template breaks many. */
export function waitingRows(project: Project, waiting: Bundle[], byFinding: boolean): Row[] {
  const verified = waiting.filter(currentVerification);
  const unverified = groupRow(
    project,
    waiting.filter((bundle) => !currentVerification(bundle)),
    {
      label: "Not verified",
      icon: iconOf(VERDICT_LOOKS["not verified"]),
      kind: "unverified",
      expanded: false,
    },
  );
  if (!byFinding)
    return [...groupRow(project, verified, { label: "Verified", icon: ["inbox"] }), ...unverified];

  const groups = groupByFinding(waiting);
  const twins = verified.filter(({ folder }) => project.catalog.duplicates.has(folder));
  const grouped = new Set([...twins, ...groups.flatMap(({ bundles }) => bundles)]);
  return [
    ...groups.flatMap(({ rule, title, check, severity, kind, templates, example, bundles }) =>
      groupRow(project, bundles, {
        key: `${rule} ${severity} ${kind}`,
        label: title,
        description: `${check}: ${example}`,
        tooltip: `${title}: ${plural(bundles.length, "task")}\n${rule} (${kind}${templates ? `, in ${plural(templates, "grader template")}` : ""}), from the ${check} check\nSuch as: ${example}`,
        icon: iconOf(VERDICT_LOOKS[SEVERITY_VERDICTS[severity]]),
        // The code of an error names no finding that Repair could look for.
        detail: severity === "error" ? undefined : rule,
        kind: { warn: "faulty · waivable", fail: "faulty", error: undefined }[severity],
      }),
    ),
    ...groupRow(project, twins, { label: "Near duplicates", icon: ["copy"] }),
    ...groupRow(
      project,
      verified.filter((bundle) => !grouped.has(bundle)),
      { label: "No findings", icon: ["pass"] },
    ),
    ...unverified,
  ];
}
