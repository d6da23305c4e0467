import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { type Label, readLabels } from "../../../scripts/bench/field-labels";
import {
  type LabelledResult,
  type OpenFinding,
  outcomeOf,
  scoreByKind,
} from "../../../scripts/bench/field-score";
import { tempFolder } from "../../support/workspace";

function result(
  kind: Label["kind"],
  found: OpenFinding["kind"][],
  hasError = false,
): LabelledResult {
  const findings = found.map((one) => ({ check: "mutants", kind: one }));
  return { label: { task: "task", kind }, findings, hasError };
}

function labelled(labels: object): string {
  const folder = tempFolder();
  fs.writeFileSync(path.join(folder, "expected.json"), JSON.stringify(labels));
  return folder;
}

test.each([
  ["caught", result("weak", ["unfair", "weak"])],
  ["caught", result("weak", [undefined])],
  ["caught", result("weak", ["weak"], true)],
  ["missed", result("weak", ["unfair"])],
  ["missed", result("weak", ["exposed", "style"])],
  ["not judged", result("weak", ["unfair"], true)],
  ["clean", result("none", ["exposed", "style"])],
  ["false alarm", result("none", ["flaky"], true)],
  ["not judged", result("none", [], true)],
  ["unscored", result("unscored", ["weak"])],
])("%s: %j", (outcome, given) => {
  expect(outcomeOf(given)).toBe(outcome);
});

test("a label that names checks is caught only by a fault that one of them finds", () => {
  const label: Label = { task: "task", kind: "any", checks: ["leak", "tamper"] };
  const outcomeWith = (finding: OpenFinding): string =>
    outcomeOf({ label, findings: [finding], hasError: false });
  expect(outcomeWith({ check: "leak", kind: "weak" })).toBe("caught");
  expect(outcomeWith({ check: "mutants", kind: "weak" })).toBe("missed");
  expect(outcomeWith({ check: "tamper", kind: "exposed" })).toBe("missed");
});

test("defects count under the label's kind, and false alarms once a task under the finding's", () => {
  const scores = scoreByKind([
    result("weak", ["weak", "weak"]),
    result("weak", ["unfair"]),
    result("broken", [], true),
    result("none", ["unfair", "unfair", "weak", "exposed"]),
    result("none", [undefined]),
    result("unscored", ["flaky"]),
  ]);
  expect(scores).toEqual([
    { kind: "broken", caught: 0, missed: 0, notJudged: 1, falseAlarms: 0 },
    { kind: "flaky", caught: 0, missed: 0, notJudged: 0, falseAlarms: 0 },
    { kind: "weak", caught: 1, missed: 1, notJudged: 0, falseAlarms: 1 },
    { kind: "unfair", caught: 0, missed: 0, notJudged: 0, falseAlarms: 1 },
    { kind: "any", caught: 0, missed: 0, notJudged: 0, falseAlarms: 1 },
  ]);
});

test("every form of label is read", () => {
  const folder = labelled({
    short: "flaky",
    long: { kind: "none", why: "Fine." },
    leaky: { flaggedBy: ["leak"], why: "A key." },
    sound: { flaggedBy: [] },
    pair: { kind: "unstated-name", class: "unstated", defect: "A name." },
    single: { kind: "tolerance", class: "weak", defect: "Zeros." },
  });
  fs.mkdirSync(path.join(folder, "pair/sound"), { recursive: true });
  expect(readLabels(folder)).toEqual([
    { task: "short", kind: "flaky" },
    { task: "long", kind: "none", why: "Fine." },
    { task: "leaky", kind: "any", checks: ["leak"], why: "A key." },
    { task: "sound", kind: "none" },
    { task: "pair/defective", kind: "unfair", why: "A name." },
    { task: "pair/sound", kind: "none" },
    { task: "single/defective", kind: "weak", why: "Zeros." },
  ]);
});

test("a misspelt kind is refused, with its task", () => {
  expect(() => readLabels(labelled({ totals: "week" }))).toThrow(/bad labels[^]*totals/);
});
