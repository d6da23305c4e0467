// One defect is one finding, though several mutants or checks show it.
import type { FindingKind } from "../../task/kinds";
import type { CheckFinding } from "../check";
import type { Waiver } from "./waivers";

export interface VerifiedFinding extends CheckFinding {
  /** The same for the same finding in every run. */
  id: string;
  kind: FindingKind;
  waiver?: Waiver;
  /** The other findings that show this defect. They are listed nowhere else. */
  alsoShownBy?: Echo[];
}

export type Echo = VerifiedFinding & { check: string };

/** A rule, and the rules that show by a run what it reads from the files, or that follow from it. */
const SAME_DEFECT: [string, RegExp][] = [
  ["answers-in-image", /^leak-(answer|key|solution|tests)$/],
  ["pipe-status", /^nop-above-0$/],
  ["set-e-before-reward", /^reward-missing$/],
  ["reward-never-written", /^reward-(missing|unreadable)$/],
  ["oracle-reads-tests", /^oracle-below-1$/],
  ["copy-source-missing", /^build-failed$/],
  ["oracle-below-1", /^runs-disagree$/],
];

/** The findings, each followed by those that it stands for. */
export function withEchoes(findings: VerifiedFinding[]): VerifiedFinding[] {
  return findings.flatMap((finding) => [finding, ...(finding.alsoShownBy ?? [])]);
}

/**
 * Leaves each defect among the `open` findings in one check, with the others in its `alsoShownBy`.
 * Every check keeps its status, and every finding its id.
 */
export function mergeDefects<Result extends { findings: VerifiedFinding[] }>(
  checks: Result[],
  open: Echo[],
): Result[] {
  const defects: [Echo, ...Echo[]][] = [];
  for (const finding of open.toSorted((a, b) => weightOf(b) - weightOf(a))) {
    const same = defects.find((known) => known.some((one) => areOneDefect(one, finding)));
    if (same) same.push(finding);
    else defects.push([finding]);
  }
  // Two findings of lint may differ in nothing but their lines, and so share an id.
  const keyOf = ({ id, line, script }: VerifiedFinding): string => [id, line, script].join("\0");
  const merged = defects.filter((defect) => defect.length > 1);
  const leads = new Map(merged.map(([lead, ...echoes]) => [keyOf(lead), echoes]));
  const absorbed = new Set(merged.flatMap(([, ...echoes]) => echoes.map(keyOf)));
  return checks.map((check) => ({
    ...check,
    findings: check.findings.flatMap((finding) => {
      const alsoShownBy = leads.get(keyOf(finding));
      leads.delete(keyOf(finding));
      if (!alsoShownBy) return absorbed.has(keyOf(finding)) ? [] : finding;
      const assertion = finding.assertion ?? alsoShownBy.find((one) => one.assertion)?.assertion;
      return { ...finding, assertion, alsoShownBy };
    }),
  }));
}

/** Which finding speaks for a defect. A leak must, since it bars a task where other warnings do not. */
function weightOf({ severity, check }: Echo): number {
  return (severity === "fail" ? 4 : 0) + (check === "leak" ? 2 : 0) + Number(check !== "static");
}

function areOneDefect(a: Echo, b: Echo): boolean {
  const follows = (cause: Echo, effect: Echo): boolean =>
    SAME_DEFECT.some(([rule, shown]) => cause.rule === rule && shown.test(effect.rule));
  if (follows(a, b) || follows(b, a)) return true;
  if (a.defect !== undefined && a.defect === b.defect) return true;
  // A probe that was made from a finding plays the same script.
  const isProbe = (a.check === "probes") !== (b.check === "probes");
  return isProbe && a.script !== undefined && a.script === b.script;
}
