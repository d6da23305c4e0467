import type { TestResult } from "../../environment/grade";
import { applyRuleLevels } from "../../task/finding";
import type { Failure } from "../../errors/errors";
import type { Settings } from "../../workspace/settings";
import { hashText } from "../../files/tree";
import {
  CHECK_NAMES,
  type CheckFinding,
  type CheckName,
  type CheckReport,
  type Log,
  skipped,
} from "../check";
import type { Waiver } from "./waivers";

export const VERDICTS = ["failed", "error", "flagged", "partial", "gold"] as const;

export type Verdict = (typeof VERDICTS)[number];
export type CheckStatus = "pass" | "warn" | "fail" | "error" | "skipped";

export interface VerifiedFinding extends CheckFinding {
  /** The same for the same finding in every run. */
  id: string;
  waiver?: Waiver;
}

export interface CheckResult {
  name: CheckName;
  status: CheckStatus;
  message: string;
  findings: VerifiedFinding[];
  failure?: Failure;
  logs: Log[];
  tests: TestResult[];
}

export interface Verification {
  /** Relative to the workspace. */
  path: string;
  /** Of the content that was checked. */
  hash: string;
  verdict: Verdict;
  /** The task has changed since, so the verdict says nothing of it. */
  isStale: boolean;
  /** Nothing ran: an earlier result still holds. */
  isCached?: boolean;
  checkedAt: string;
  /** The digest of the image that was built. */
  image?: string;
  /** Always all eight. */
  checks: CheckResult[];
}

export type Reports = Partial<Record<CheckName, CheckReport>>;

/** What the workspace lets pass. */
export interface Leniency {
  levels: Settings["rules"];
  waivers: Waiver[];
}

const FINDINGS_IN_MESSAGE = 3;

export function judgeReports(
  reports: Reports,
  leniency: Leniency,
): Pick<Verification, "verdict" | "checks"> {
  const checks = CHECK_NAMES.map((name) =>
    judgeCheck(name, reports[name] ?? skipped("Left out."), leniency),
  );
  const has = (status: CheckStatus): boolean => checks.some((check) => check.status === status);
  if (has("fail")) return { verdict: "failed", checks };
  if (has("error")) return { verdict: "error", checks };
  if (has("warn")) return { verdict: "flagged", checks };
  return { verdict: has("skipped") ? "partial" : "gold", checks };
}

export function judgeCheck(name: CheckName, report: CheckReport, leniency: Leniency): CheckResult {
  const findings = applyRuleLevels(report.findings, leniency.levels).map(
    (finding): VerifiedFinding => {
      const id = hashText([name, finding.rule, finding.file, finding.message].join("\0")).slice(
        0,
        8,
      );
      const waiver = leniency.waivers.find((one) => one.id === id && finding.severity === "warn");
      return { ...finding, id, waiver };
    },
  );
  const { failure, logs, tests } = report;
  const status = statusOf(report, findings.filter(isOpen));
  const worst = findings.filter((finding) => isOpen(finding) && finding.severity === status);
  return { name, status, message: messageOf(report, worst), findings, failure, logs, tests };
}

/** Whether a finding counts against the task. */
export function isOpen({ severity, waiver }: VerifiedFinding): boolean {
  return severity !== "info" && !waiver;
}

export function openFindings({
  checks,
}: Pick<Verification, "checks">): (VerifiedFinding & { check: CheckName })[] {
  return checks.flatMap(({ name, findings }) =>
    findings.filter(isOpen).map((finding) => ({ ...finding, check: name })),
  );
}

/** The first check that explains the verdict. Unset for gold. */
export function decisiveCheck({ verdict, checks }: Verification): CheckResult | undefined {
  const statuses = { failed: "fail", error: "error", flagged: "warn", partial: "skipped" };
  return verdict === "gold" ? undefined : checks.find(({ status }) => status === statuses[verdict]);
}

function statusOf(report: CheckReport, open: VerifiedFinding[]): CheckStatus {
  if (open.some(({ severity }) => severity === "fail")) return "fail";
  if (report.failure) return "error";
  if (open.length) return "warn";
  return report.isSkipped ? "skipped" : "pass";
}

function messageOf({ failure, summary }: CheckReport, worst: VerifiedFinding[]): string {
  if (!worst.length) return failure ? `${failure.message} ${failure.remedy}` : summary;
  const more = worst.length - FINDINGS_IN_MESSAGE;
  return [
    ...worst.slice(0, FINDINGS_IN_MESSAGE).map(({ message }) => message),
    ...(more > 0 ? [`And ${more} more.`] : []),
    summary,
  ]
    .filter((sentence, index, all) => sentence && all.indexOf(sentence) === index)
    .join(" ");
}
