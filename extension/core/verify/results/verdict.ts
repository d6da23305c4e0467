import type { TestResult } from "../../environment/grade";
import { applyRuleLevels } from "../../task/finding";
import { type FindingKind, kindOfFinding } from "../../task/kinds";
import type { Failure } from "../../errors/errors";
import { hashText } from "../../files/tree";
import {
  type Check,
  type CheckFinding,
  type CheckReport,
  type Log,
  type Reports,
  skipped,
  type Tried,
} from "../check";
import { TASK_CHECKS } from "../registry";
import { scriptOf } from "./scene-script";
import type { Leniency, Waiver } from "./waivers";

export const VERDICTS = ["failed", "error", "flagged", "partial", "gold"] as const;

export type Verdict = (typeof VERDICTS)[number];
export type CheckStatus = "pass" | "warn" | "fail" | "error" | "skipped";

export interface VerifiedFinding extends CheckFinding {
  /** The same for the same finding in every run. */
  id: string;
  kind: FindingKind;
  waiver?: Waiver;
}

export interface CheckResult {
  name: string;
  status: CheckStatus;
  message: string;
  findings: VerifiedFinding[];
  tried?: Tried;
  failure?: Failure;
  logs: Log[];
  tests: TestResult[];
}

const STALE_CAVEATS = {
  edited: "It has changed since it was verified.",
  checker: "It was verified by another version of Envwright's checks.",
  settings: "The settings have changed since it was verified.",
  "base-image": "An image that it builds on has changed or gone since it was verified.",
  foreign: "Its result was made on another machine, or was altered.",
};

export type StaleReason = keyof typeof STALE_CAVEATS;

export function staleBecause(
  staleReason: StaleReason | undefined,
): Pick<Verification, "isStale" | "staleReason" | "caveat"> {
  return staleReason
    ? { isStale: true, staleReason, caveat: STALE_CAVEATS[staleReason] }
    : { isStale: false };
}

export interface Verification {
  /** Relative to the workspace. */
  path: string;
  /** Of the content that was checked. */
  hash: string;
  verdict: Verdict;
  /** The verdict says nothing of the task as it is now. */
  isStale: boolean;
  staleReason?: StaleReason;
  /** No engine was asked or answered, so the base images may have changed unnoticed. */
  imagesUnchecked?: boolean;
  /** Why it is stale, or that the images were not checked, as a sentence. */
  caveat?: string;
  /** Nothing ran: an earlier result still holds. */
  isCached?: boolean;
  checkedAt: string;
  /** The digest of the image that was built. */
  image?: string;
  /** Every registered check, those that were left out too. */
  checks: CheckResult[];
}

const FINDINGS_IN_MESSAGE = 3;

export function judgeReports(
  reports: Reports,
  leniency: Leniency,
  registry: Check<never>[] = TASK_CHECKS,
): Pick<Verification, "verdict" | "checks"> {
  const checks = registry.map(({ name }) =>
    judgeCheck(name, reports[name] ?? skipped("Left out."), leniency),
  );
  const has = (status: CheckStatus): boolean => checks.some((check) => check.status === status);
  if (has("fail")) return { verdict: "failed", checks };
  if (has("error")) return { verdict: "error", checks };
  if (has("warn")) return { verdict: "flagged", checks };
  const isPartial = registry.some(
    ({ isOptional }, index) => !isOptional && checks[index]?.status === "skipped",
  );
  return { verdict: isPartial ? "partial" : "gold", checks };
}

export function judgeCheck(name: string, report: CheckReport, leniency: Leniency): CheckResult {
  const findings = applyRuleLevels(report.findings, leniency.levels).map(
    (finding): VerifiedFinding => {
      const id = hashText([name, finding.rule, finding.file, finding.message].join("\0")).slice(
        0,
        8,
      );
      const waiver = leniency.waivers.find((one) => one.id === id && finding.severity === "warn");
      const script = finding.script ?? (finding.scene && scriptOf(finding.scene));
      return { ...finding, kind: kindOfFinding(finding), script, id, waiver };
    },
  );
  const { tried, failure, logs, tests } = report;
  const status = statusOf(report, findings.filter(isOpen));
  const worst = findings.filter((finding) => isOpen(finding) && finding.severity === status);
  return { name, status, message: messageOf(report, worst), findings, tried, failure, logs, tests };
}

/** Whether a finding counts against the task. */
export function isOpen({ severity, waiver }: VerifiedFinding): boolean {
  return severity !== "info" && !waiver;
}

export function openFindings({
  checks,
}: Pick<Verification, "checks">): (VerifiedFinding & { check: string })[] {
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
