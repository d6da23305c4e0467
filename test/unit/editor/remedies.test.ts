import { expect, test } from "vitest";
import { forEditor, inEditorWords } from "../../../webview/shared/remedies";

test.each([
  ["Verify it first (--verify on the command line).", "Verify it first."],
  ["Name the task yourself. On the command line, add --task FOLDER.", "Name the task yourself."],
  ["Lower jobs in envwright.toml, or --jobs. Retry.", "Lower jobs in envwright.toml. Retry."],
  ['Write some: "envwright forge", or Forge in the editor.', "Write some: Forge."],
  ['Free some with "envwright clean --images".', 'Free some with "Envwright: Clean Up".'],
  ["To go on: envwright run --resume a-job", 'To go on: "Envwright: Resume Job".'],
  ["Give pytest --noconftest or --confcutdir.", "Give pytest --noconftest or --confcutdir."],
])("the editor words %j its own way", (text, expected) => {
  expect(inEditorWords(text)).toBe(expected);
});

test("a failure whose next step is only a flag gets another", () => {
  const failure = { code: "nothing-to-record", message: "No.", remedy: "Leave out --record." };
  expect(forEditor(failure)).toEqual({ ...failure, remedy: "Choose a model as the policy." });
});
