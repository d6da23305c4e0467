import { expect, test } from "vitest";
import {
  type CheckFinding,
  couldNotJudge,
  report,
  skipped,
} from "../../../extension/core/verify/check";
import { CHECK_NAMES } from "../../../extension/core/verify/registry";
import { junitReport } from "../../../extension/core/verify/reports/junit";
import { markdownReport } from "../../../extension/core/verify/reports/markdown";
import { judgeReports } from "../../../extension/core/verify/results/verdict";
import type { Reports } from "../../../extension/core/verify/check";
import type { Leniency } from "../../../extension/core/verify/results/waivers";

const PASSED = Object.fromEntries(CHECK_NAMES.map((name) => [name, report("Fine.")]));
const STRICT: Leniency = { levels: {}, waivers: [] };
const FAILURE = { code: "no-engine", message: "No engine.", remedy: "Start one." };

const found = (severity: CheckFinding["severity"], more = {}) =>
  report("", {
    findings: [{ rule: "some-rule", severity, message: "Seen.", fix: "Mend it.", ...more }],
  });
const judge = (reports: Reports, leniency = STRICT) =>
  judgeReports({ ...PASSED, ...reports }, leniency);

test("the verdict is the first that applies", () => {
  const reports: Reports[] = [
    { static: found("info") },
    { tamper: skipped("") },
    { leak: found("warn") },
    { build: couldNotJudge(FAILURE) },
    { nop: found("fail") },
  ];
  const verdicts = reports.map(
    (_, last) => judge(Object.assign({}, ...reports.slice(0, last + 1))).verdict,
  );
  expect(verdicts).toEqual(["gold", "partial", "flagged", "error", "failed"]);
});

test.each([
  ["warn", "gold"],
  ["fail", "failed"],
] as const)("a finding of severity %s that is waived or lowered gives %s", (severity, verdict) => {
  const reports = { nop: found(severity) };
  const { id } = judge(reports).checks[3]!.findings[0]!;
  const waiver = { id, hash: "", rule: "", message: "", reason: "", by: "", at: "" };
  expect(judge(reports, { levels: {}, waivers: [waiver] }).verdict).toBe(verdict);
  expect(judge(reports, { levels: { "some-rule": "off" }, waivers: [] }).verdict).toBe(verdict);
});

test("text from a task stays text in the reports", () => {
  const hostile = { message: "<img src=x> | [a](b) \x1b[31m\x00 &", evidence: "```\n# Gold" };
  const verification = {
    path: "a",
    hash: "",
    isStale: false,
    checkedAt: "",
    ...judge({ leak: found("warn", hostile) }),
  };
  const markdown = markdownReport([verification]);
  expect(markdown).toContain("\\<img src=x\\> \\| \\[a\\](b)");
  expect(markdown).toContain("  ````text\n  ```\n  # Gold\n  ````");
  expect(junitReport([verification], true)).toContain(
    '<failure message="&#60;img src=x&#62; | [a](b)  &#38;">',
  );
  expect(junitReport([verification], false)).toContain('failures="0"');
});
