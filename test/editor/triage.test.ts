import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { taskFiles, writeFiles } from "../support/workspace";

const NO_REWARD_ON_FAILURE =
  '#!/bin/bash\nset -e\n[ "$(cat /app/answer.txt)" = 42 ]\necho 1 > /logs/verifier/reward.txt\n';

function bundle(name: string, story: string, tests?: string) {
  return taskFiles(`incoming/${name}`, {
    "instruction.md": `${story} Write it to /app/answer.txt.\n`,
    ...(tests && { "tests/test.sh": tests }),
  });
}

const session = editorSession(
  {
    ...bundle("apples", "Count six crates of seven apples.", NO_REWARD_ON_FAILURE),
    ...bundle("boats", "A fleet has forty-two hulls; how many is that?", NO_REWARD_ON_FAILURE),
    ...bundle("coins", "Find the worth of twenty-one coins of two cents.", NO_REWARD_ON_FAILURE),
    ...bundle("days", "How many days do six weeks have?"),
    ...bundle("days-again", "How many days do six weeks have?"),
  },
  { prepare: (root) => runCli(root, ["verify", ".", "--checks", "static"]) },
);

const decisionOn = (name: string) =>
  JSON.parse(session.read(`reviews/incoming/${name}.decision.json`) ?? "null");

test("bundles are grouped by finding, and decided from the keyboard", async () => {
  const { ui, editor } = session;
  const { keyboard } = editor.page;
  const press = async (key: string, on: RegExp) => {
    await eventually(() => ui.focusedRow("Review")).toMatch(on);
    await keyboard.press(key);
  };
  await eventually(() => ui.rows("Review")).toEqual([
    expect.stringMatching(/^[\w-]+, 3 · static: .*set -e/),
    "  apples, flagged",
    "  boats, flagged",
    "  coins, flagged",
    "Near duplicates, 2",
    "  days, partial · like days-again",
    "  days-again, partial · like days",
  ]);

  // The arrow moves the focus and leaves the selection, and the key must follow the focus.
  await ui.row("Review", /^apples/).click();
  await editor.webview().getByText("apples").first().waitFor();
  await editor.screenshot("triage");
  await press("ArrowDown", /^apples/);
  await press("r", /^boats/);
  await ui.answer("Reject boats", "No reward on failure.");
  await press("f", /^coins/);
  await ui.answer("Needs a Fix: coins", "Drop set -e.");
  await press("a", /^days,/);
  await press("u", /^days-again/);
  await eventually(() => ui.focusedRow("Review")).toMatch(/^days,/);

  expect(decisionOn("boats")).toMatchObject({
    decision: "rejected",
    note: "No reward on failure.",
  });
  expect(decisionOn("coins")).toMatchObject({ decision: "needs-fix" });
  expect(["apples", "days", "days-again"].map(decisionOn)).toEqual([null, null, null]);
});

test("rejections go back with their evidence, and an edit reopens a decision", async () => {
  const { ui, editor, root, read } = session;
  await editor.runCommand("Envwright: Export Rejections…");
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.toast("Wrote 2 bundles").waitFor();
  expect(read("rejections.md")).toMatch(/boats[^]*No reward on failure[^]*set \\?-e/);

  await ui.row("Tasks", /^coins, flagged · needs a fix/).waitFor();
  writeFiles(root, { "incoming/coins/instruction.md": "Write 42 to /app/answer.txt.\n" });
  await ui.row("Tasks", /^coins, stale · barred$/).waitFor();
});

test("a finding is waived for its group, and a group is approved at once", async () => {
  const { ui, editor, read } = session;
  await ui.clickOn(ui.row("Review", /static:/), "Waive a Finding");
  await ui.answer("Why does it do no harm?", "Our runner counts that as 0.");
  await ui.row("Review", /^apples, partial/).waitFor();
  expect(read("reviews/incoming/apples.waivers.json")).toContain("Our runner counts that as 0.");

  await ui.row("Review", /^Near duplicates/).click();
  await editor.page.keyboard.press("a");
  await ui.answer("Approve 2 tasks", "");
  await ui.row("Tasks", /^days-again, partial · approved/).waitFor();
  expect(decisionOn("days")).toMatchObject({ decision: "approved" });
});

test("the Tasks view filters by verdict", async () => {
  const { ui, editor } = session;
  await editor.runCommand("Envwright: Filter Tasks…");
  await ui.choose("flagged");
  await ui.question.getByRole("button", { name: "OK" }).click();
  await eventually(() => ui.rows("Tasks")).toEqual(["boats, flagged · rejected"]);
  await editor.runCommand("Envwright: Clear the Filter");
});

test("a quick fix mends a mistyped key, and settings are completed and explained", async () => {
  const { ui, editor, root, read } = session;
  const { page } = editor;
  writeFiles(root, {
    "incoming/days/task.toml": "[agent]\ntimeout_secs = 60 # a minute\n[environment]\n",
  });
  await ui.openFile("incoming/days/task.toml");
  await page.locator(".codelens-decoration").getByText("Verify").waitFor();
  await page.locator(".squiggly-warning").waitFor();
  await ui.line("timeout_secs").click();
  await page.keyboard.press("Control+.");
  await page
    .locator(".action-widget")
    .getByText(/timeout_sec\b/)
    .waitFor();
  await editor.screenshot("quick-fix");
  await page.keyboard.press("Enter");
  await page.locator(".squiggly-warning").waitFor({ state: "detached" });

  await page.keyboard.press("Control+End");
  await page.keyboard.type("mem");
  await page.keyboard.press("Control+Space");
  await page.locator(".suggest-widget").getByText("memory_mb").click();
  await ui.line("memory_mb").waitFor();
  await page.keyboard.type("512");
  await page.keyboard.press("Control+S");
  await eventually(() => read("incoming/days/task.toml")).toMatch(
    /timeout_sec = 60 # a minute\n\[environment\]\nmemory_mb = 512/,
  );

  await ui.line("timeout_sec").hover({ position: { x: 20, y: 8 } });
  await page.locator(".monaco-hover").getByText("The time that the agent has").waitFor();
});
