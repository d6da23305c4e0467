// What goes back to those who made the bundles.
import { escapeMarkdown, markdownFindings } from "../verify/reports/markdown";
import { type Echo, openFindings, type Verdict } from "../verify/results/verdict";
import { verdictInWords } from "../verify/results/waived";
import { writeAtomic, writeJson } from "../files/files";
import { plural } from "../util/text";
import { type Decision, currentDecision } from "./decisions";
import { type Bundle, checksOf, currentVerification } from "./triage";

export interface Rejection extends Pick<Decision, "decision" | "hash" | "note" | "by" | "at"> {
  path: string;
  /** Null if this content was never verified. */
  verdict: Verdict | null;
  findings: Omit<Echo, "id">[];
}

function sentBack(bundles: Bundle[]): (Bundle & { decision: Decision })[] {
  return bundles.flatMap(({ decision, ...bundle }) =>
    decision && ["rejected", "needs-fix"].includes(currentDecision(decision) ?? "")
      ? { ...bundle, decision }
      : [],
  );
}

/** The bundles that are rejected or need a fix, with the evidence. */
export function rejectionsOf(bundles: Bundle[]): Rejection[] {
  return sentBack(bundles).map((bundle) => {
    const { decision, hash, note, by, at } = bundle.decision;
    const verification = currentVerification(bundle);
    const findings = openFindings({ checks: checksOf(bundle) }).map(
      ({ check, rule, severity, kind, message, file, line, evidence, script, assertion, fix }) => ({
        check,
        rule,
        severity,
        kind,
        message,
        file,
        line,
        evidence,
        script,
        assertion,
        fix,
      }),
    );
    return {
      path: bundle.path,
      decision,
      hash,
      note,
      by,
      at,
      verdict: verification?.verdict ?? null,
      findings,
    };
  });
}

export function rejectionsMarkdown(bundles: Bundle[]): string {
  const sections = sentBack(bundles).flatMap((bundle) => {
    const { decision, note, by, at } = bundle.decision;
    const verification = currentVerification(bundle);
    const said = decision === "rejected" ? "Rejected by" : "Needs a fix, says";
    return [
      `## ${escapeMarkdown(bundle.path)}`,
      `${said} ${escapeMarkdown(by)} on ${escapeMarkdown(at.slice(0, 10))}. Verdict: ${verification ? verdictInWords(verification) : "not verified"}.`,
      note ? `> ${escapeMarkdown(note)}` : "",
      markdownFindings({ checks: checksOf(bundle) }),
    ].filter(Boolean);
  });
  return `${[`# ${plural(sentBack(bundles).length, "bundle")} sent back`, ...sections].join("\n\n")}\n`;
}

/** Writes JSON to a .json file, and Markdown to any other. */
export function writeRejections(file: string, bundles: Bundle[]): Promise<void> {
  return /\.json$/i.test(file)
    ? writeJson(file, { version: 1, rejections: rejectionsOf(bundles) })
    : writeAtomic(file, rejectionsMarkdown(bundles));
}
