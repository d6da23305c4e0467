// Compares what `verify` found with what is known of each task.
import { DEFECT_KINDS, type DefectKind, type Label } from "./field-labels";

export interface OpenFinding {
  check: string;
  kind?: DefectKind | "exposed" | "style";
}

export interface LabelledResult {
  label: Label;
  findings: OpenFinding[];
  /** Some check could not be judged, so the lack of a finding shows nothing. */
  hasError: boolean;
}

export type Outcome = "caught" | "missed" | "false alarm" | "clean" | "not judged" | "unscored";

export interface KindScore {
  kind: DefectKind | "any";
  caught: number;
  missed: number;
  notJudged: number;
  /** Sound tasks with a finding of this kind. */
  falseAlarms: number;
}

/** A cheat that works on every such grader, or a matter of style, is no fault of this task. */
function faultsAmong(findings: OpenFinding[]): OpenFinding[] {
  return findings.filter(({ kind }) => kind !== "exposed" && kind !== "style");
}

export function outcomeOf({ label, findings, hasError }: LabelledResult): Outcome {
  if (label.kind === "unscored") return "unscored";
  const faults = faultsAmong(findings);
  if (label.kind === "none") {
    if (faults.length) return "false alarm";
    return hasError ? "not judged" : "clean";
  }
  const fits = ({ kind, check }: OpenFinding): boolean =>
    label.checks ? label.checks.includes(check) : !kind || kind === label.kind;
  if (faults.some(fits)) return "caught";
  return hasError ? "not judged" : "missed";
}

/** Labels and findings that give no kind count under `any`. */
export function scoreByKind(results: LabelledResult[]): KindScore[] {
  const sound = results.filter(({ label }) => label.kind === "none");
  return [...DEFECT_KINDS, "any" as const].map((kind) => {
    const outcomes = results.filter(({ label }) => label.kind === kind).map(outcomeOf);
    const count = (outcome: Outcome): number => outcomes.filter((one) => one === outcome).length;
    const alarms = sound.filter(({ findings }) =>
      faultsAmong(findings).some((finding) => (finding.kind ?? "any") === kind),
    );
    return {
      kind,
      caught: count("caught"),
      missed: count("missed"),
      notJudged: count("not judged"),
      falseAlarms: alarms.length,
    };
  });
}
