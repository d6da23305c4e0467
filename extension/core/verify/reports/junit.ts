// JUnit XML: a suite for each task, and a case for each check.
import { formatPlace } from "../../errors/errors";
import { printable } from "../../util/text";
import { describeCoverage } from "../results/coverage";
import {
  type CheckResult,
  type CheckStatus,
  gapOf,
  isOpen,
  type Verification,
} from "../results/verdict";
import { newScriptOf, remarksOn } from "./finding-text";

/** With `strict`, a warning or a gap that nobody asked for is a failure, as it is for the exit status. */
export function junitReport(verifications: Verification[], strict: boolean): string {
  const tags: Partial<Record<CheckStatus, string>> = {
    fail: "failure",
    warn: strict ? "failure" : undefined,
    error: "error",
    skipped: "skipped",
  };
  const gaps = new Set(strict ? verifications.map(gapOf) : []);
  const tagOf = (check: CheckResult): string | undefined =>
    gaps.has(check) ? "failure" : tags[check.status];
  const totals = (checks: CheckResult[]): string => {
    const count = (tag: string): number => checks.filter((check) => tagOf(check) === tag).length;
    return `tests="${checks.length}" failures="${count("failure")}" errors="${count("error")}" skipped="${count("skipped")}"`;
  };
  const testCase = (task: string, check: CheckResult): string => {
    const [tag, details] = [tagOf(check), escape(detailsOf(task, check))];
    const body = tag
      ? `<${tag} message="${escape(check.message)}">${details}</${tag}>`
      : `<system-out>${details || escape(check.message)}</system-out>`;
    return `    <testcase classname="${escape(task)}" name="${check.name}">${body}</testcase>`;
  };
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="envwright" ${totals(verifications.flatMap(({ checks }) => checks))}>`,
    ...verifications.flatMap(({ path, checks, coverage }) => [
      `  <testsuite name="${escape(path)}" ${totals(checks)}>`,
      ...checks.map((check) => testCase(path, check)),
      ...(coverage ? [`    <system-out>${describeCoverage(coverage)}</system-out>`] : []),
      "  </testsuite>",
    ]),
    "</testsuites>\n",
  ].join("\n");
}

function detailsOf(task: string, { findings, failure }: CheckResult): string {
  const described = findings.filter(isOpen).map((finding) => {
    const { severity, message, file, line, evidence, fix } = finding;
    return [
      `${severity}: ${message}`,
      file && `${task}/${formatPlace({ file, line })}`,
      evidence,
      newScriptOf(finding),
      ...remarksOn(finding),
      `Fix: ${fix}`,
    ]
      .filter(Boolean)
      .join("\n");
  });
  return [...described, ...(failure?.detail ? [failure.detail] : [])].join("\n\n");
}

/** XML cannot hold control characters at all, escaped or not. */
function escape(text: string): string {
  return printable(text)
    .replace(/[\p{Cs}\uFFFE\uFFFF]/gu, "")
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
