import { expect, test } from "vitest";
import { toJson } from "../../../extension/cli/json";
import { describeFailure } from "../../../extension/cli/remedies";
import { EnvwrightError, failureSchema } from "../../../extension/core/errors/errors";
import { findingFrom } from "../../../extension/core/task/finding";
import manifest from "../../../package.json";
import { EDITOR_ACTIONS, withAction } from "../../../webview/shared/editor-actions";

const { failure } = new EnvwrightError("stopped", "The job has stopped.", "Resume it.", {
  action: { kind: "resume-job", job: "a-job" },
});

test("each front end adds its own words to the same sentence", () => {
  expect(describeFailure(failure)).toBe(
    'The job has stopped. Resume it. Run "envwright run --resume a-job".',
  );
  expect(withAction(failure.remedy, failure.action)).toBe(
    'Resume it. Run "Envwright: Resume Job".',
  );
  expect(withAction("Run fewer.", { kind: "set-option", option: "jobs" })).toBe("Run fewer.");
});

test("--json names the command in a remedy and in a finding's fix, at any depth", () => {
  const plan = { action: "harden", reason: "It is too easy." };
  const document = { error: failure, checks: [{ findings: [findingFrom(failure, "warn")] }], plan };
  const worded = 'Resume it. Run "envwright run --resume a-job".';
  expect(JSON.parse(toJson(document))).toMatchObject({
    error: { message: "The job has stopped.", remedy: worded },
    checks: [{ findings: [{ message: "The job has stopped.", fix: worded }] }],
    plan,
  });
});

test("a stored failure opens with its action, without one, and with one that is not known", () => {
  const { action: _, ...bare } = failure;
  expect(failureSchema.parse(JSON.parse(JSON.stringify(failure)))).toEqual(failure);
  expect(failureSchema.parse(bare)).toEqual(bare);
  expect(failureSchema.parse({ ...bare, action: { kind: "teleport" } })).toEqual(bare);
});

test("each of the editor's actions is a command that has that title", () => {
  const titles = new Map(manifest.contributes.commands.map((one) => [one.command, one.title]));
  for (const action of Object.values(EDITOR_ACTIONS)) {
    if (action) expect(titles.get(action.command)?.replace("…", "")).toBe(action.title);
  }
});
