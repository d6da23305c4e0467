import colors from "picocolors";
import { plural, printable } from "../../core/use-cases/common";
import { CHECK_NAMES, isOpen, summariseVerdicts } from "../../core/use-cases/verdicts";
import type { CheckStatus, Verdict, Verification } from "../../core/verify/results/verdict";
import { EXIT, type Outcome } from "../command";
import { formatFinding, indent, table } from "../format";
import { describeFailure } from "../remedies";

const VERDICT_COLORS: Record<Verdict, (text: string) => string> = {
  gold: colors.green,
  partial: colors.cyan,
  flagged: colors.yellow,
  error: colors.magenta,
  failed: colors.red,
};

export const STATUS_COLORS: Record<CheckStatus, (text: string) => string> = {
  pass: colors.green,
  warn: colors.yellow,
  fail: colors.red,
  error: colors.magenta,
  skipped: colors.dim,
};

const MARKS = { pass: "ok", warn: "warn", fail: "FAIL", error: "error", skipped: "-" };

export function formatVerdict(verdict: Verdict): string {
  return VERDICT_COLORS[verdict](verdict);
}

export function verdictTable(verifications: Verification[]): string {
  const rows = verifications.map(({ path, verdict, checks, isStale }) => [
    printable(path),
    formatVerdict(verdict) + (isStale ? " (stale)" : ""),
    ...checks.map(({ status }) => STATUS_COLORS[status](MARKS[status])),
  ]);
  return table(["Task", "Verdict", ...CHECK_NAMES], rows);
}

/** The findings of one task. `all` adds what each check did, notes and waived findings. */
export function describeVerification(
  { path, verdict, checks }: Verification,
  all: boolean,
): string[] {
  const lines = checks.flatMap(({ name, status, message, findings, failure }) => [
    ...(all && status !== "error" && !findings.some(isOpen)
      ? [`${colors.dim(name)}: ${printable(message)}`]
      : []),
    ...findings
      .filter((finding) => all || isOpen(finding))
      .map(({ waiver, ...finding }) => {
        const waived = waiver ? ` Waived: ${waiver.reason}` : "";
        const rule = finding.severity === "warn" ? `${finding.rule} ${finding.id}` : finding.rule;
        return formatFinding({ ...finding, rule, message: finding.message + waived }, path);
      }),
    ...(failure ? [`${STATUS_COLORS.error("error")} ${printable(describeFailure(failure))}`] : []),
    ...(failure?.detail ? [colors.dim(indent(printable(failure.detail), 6))] : []),
  ]);
  if (!lines.length) return [];
  return [
    `${colors.bold(printable(path))}  ${formatVerdict(verdict)}\n${indent([...new Set(lines)].join("\n"), 2)}`,
  ];
}

export function verifySummary(verifications: Verification[]): string {
  const cached = verifications.filter(({ isCached }) => isCached).length;
  const note = cached
    ? ` ${plural(cached, "result")} came from the cache; --no-cache runs all again.`
    : "";
  return summariseVerdicts(verifications) + note;
}

/** For tasks and harnesses alike. */
export function exitFor(
  results: { verdict: Verdict | "sound" }[],
  strict = false,
): Outcome["exit"] {
  const has = (wanted: Verdict): boolean => results.some(({ verdict }) => verdict === wanted);
  if (has("failed")) return EXIT.judgedFailed;
  if (has("error")) return EXIT.couldNotBeDone;
  return strict && has("flagged") ? EXIT.judgedFailed : EXIT.done;
}
