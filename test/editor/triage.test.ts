import fs from "node:fs";
import { homedir } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { proposeEdit } from "../../extension/core/propose/edit";
import { changeProposal } from "../../extension/core/review/proposals/store";
import { decideOn } from "../../extension/core/use-cases/review";
import { report } from "../../extension/core/verify/check";
import { Workspace } from "../../extension/core/workspace/workspace";
import { runCli } from "../support/cli";
import { editorSession } from "../support/editor-session";
import { passValidation } from "../support/proposals";
import { storeVerdict, useBuiltCheckVersions } from "../support/verdicts";
import { eventually } from "../support/workbench";
import { taskFiles, tempFolder, writeFiles } from "../support/workspace";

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

async function press(key: string, on: RegExp) {
  await eventually(() => session.ui.focusedRow("Review")).toMatch(on);
  await session.editor.page.keyboard.press(key);
}

test("bundles are grouped by finding, and decided from the keyboard", async () => {
  const { ui, editor } = session;
  await eventually(() => ui.rows("Review")).toEqual([
    expect.stringMatching(/^Failing tests write no reward, 3 · static: .*set -e/),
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

const waiversOf = (name: string): string[] =>
  JSON.parse(session.read(`reviews/incoming/${name}.waivers.json`) ?? '{"waivers":[]}').waivers.map(
    ({ rule }: { rule: string }) => rule,
  );

/** A second delivery takes the place of the first. */
async function deliver(rulesByTask: Record<string, string[]>) {
  const { root } = session;
  await useBuiltCheckVersions();
  for (const folder of ["incoming", "reviews"])
    fs.rmSync(path.join(root, folder), { recursive: true, force: true });
  const workspace = await Workspace.open(root);
  for (const [name, rules] of Object.entries(rulesByTask)) {
    writeFiles(root, bundle(name, `${name} `.repeat(40)));
    const findings = rules.map((rule) => ({
      rule,
      severity: "warn" as const,
      message: `Seen by ${rule}.`,
      fix: "Mend it.",
    }));
    await storeVerdict(workspace, workspace.resolve(`incoming/${name}`), {
      mutants: report("", { findings }),
    });
  }
}

test("W waives the finding of the row's group and moves on, and U takes back only that", async () => {
  const { ui, editor } = session;
  const both = ["mutant-cut", "mutant-garble"];
  await deliver({ figs: ["mutant-garble"], pears: both, plums: both, sloes: ["mutant-garble"] });
  await ui.row("Review", /^Tests accept a wrong value, 4/).waitFor();
  await ui.view("Review").getByText("W waive").waitFor();
  await ui.row("Review", /^figs/).click();
  await editor.webview().getByText("figs").first().waitFor();
  await press("r", /^figs/);
  await ui.answer("Reject figs", "Too easy.");
  await press("w", /^pears/);
  await ui.question.getByText("Seen by mutant-garble.").waitFor();
  await editor.screenshot("waive");
  await editor.page.keyboard.press("Enter");
  await ui.answer('Waive "Tests accept a wrong value" in pears', "Harmless.");
  await eventually(() => waiversOf("pears")).toEqual(["mutant-garble"]);
  await press("u", /^plums/);
  await eventually(() => ui.focusedRow("Review")).toMatch(/^pears/);
  expect(waiversOf("pears")).toEqual([]);
  expect(decisionOn("figs")).toMatchObject({ note: "Too easy." });
});

test("A on a rejected bundle asks first, and U brings the rejection back", async () => {
  const { ui, editor, read } = session;
  const rejection = read("reviews/incoming/figs.decision.json");
  await ui.row("Review", /^Decided/).click();
  await ui.row("Review", /^figs/).click();
  await editor.webview().getByText("Too easy.").first().waitFor();
  await press("a", /^figs/);
  await editor.page
    .locator(".monaco-dialog-box")
    .getByText(/Too easy/)
    .waitFor();
  await editor.screenshot("overrule");
  await ui.clickInDialog("Replace");
  await eventually(() => decisionOn("figs")).toMatchObject({ decision: "approved" });
  await press("u", /^pears/);
  await eventually(() => ui.focusedRow("Review")).toMatch(/^figs, rejected/);
  expect(read("reviews/incoming/figs.decision.json")).toBe(rejection);
  await ui.row("Review", /^Decided/).click();
});

test("a whole group is one action, whose undo spares what somebody else has decided since", async () => {
  const { ui, editor, root } = session;
  await ui.fromMenu(ui.row("Review", /^Tests accept a wrong value, 3/), "Reject Task…");
  await ui.answer("Reject 3 tasks", "One template.");
  await ui.toast("Rejected 3 tasks").waitFor();
  await decideOn(await Workspace.open(root), { paths: ["incoming/plums"], decision: "approved" });
  await ui.clickInToast("Rejected 3 tasks", "Undo");
  await ui.toast("incoming/plums has changed again since").waitFor();
  await editor.screenshot("undo-spares");
  expect(["pears", "plums", "sloes"].map((name) => decisionOn(name)?.decision)).toEqual([
    undefined,
    "approved",
    undefined,
  ]);
});

test("a gold that rests on a waiver says so, also in an export to a path that starts with ~", async () => {
  const { ui, editor } = session;
  await ui.clickOn(ui.row("Review", /^Tests accept a wrong value, 2/), "Waive a Finding");
  await ui.answer("Why does it do no harm?", "Harmless.");
  await ui.row("Tasks", /^sloes, gold with 1 waiver/).waitFor();
  await ui.row("Review", /^sloes, gold with 1 waiver/).waitFor();
  await editor.page.locator(".statusbar").getByText("1/4 gold (1 by waiver)").waitFor();

  const out = path.join(tempFolder(), "dataset");
  await editor.runCommand("Envwright: Export Dataset…");
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.answer("The folder to write", `~/${path.relative(homedir(), out)}`);
  await ui.toast(`Exported 1 task to ${out}`).waitFor();
  await editor.screenshot("gold-by-waiver");
  expect(session.read(`${out}/README.md`)).toContain("gold with 1 waiver");
});

test("a stored rate's command is not asked for, and a comment outlasts a failure", async () => {
  const { ui, editor, root } = session;
  const workspace = await Workspace.open(root);
  const draft = await proposeEdit(workspace, workspace.resolve("incoming/pears"));
  const { validation } = await passValidation(workspace, draft);
  const before = {
    policy: "command:./agent.sh",
    rate: 0.5,
    trials: 2,
    interval: [0.1, 0.9] as [number, number],
  };
  await changeProposal(workspace, draft.id, (_, save) =>
    save({ validation: { ...validation!, before } }),
  );
  await ui.row("Review", /^pears, ready/).click();
  await editor.webview().getByRole("button", { name: "Validate again" }).waitFor();

  const revise = async () => {
    await editor.runCommand("Envwright: Revise Proposal…");
    await ui.answer("Revise pears", "model:writer");
    await ui.question.getByText("What should change?").waitFor();
  };
  await revise();
  await ui.answer("What should change?", "Count in dozens.");
  await ui.toast("takes no comments").waitFor();
  await revise();
  expect(await ui.question.locator(".quick-input-box input").inputValue()).toBe("Count in dozens.");
  await editor.page.keyboard.press("Escape");

  await editor.runCommand("Envwright: Validate Proposal");
  // Not by its toast, which can be lost when several come in quick succession.
  await editor.webview().getByText("No file differs from the task's yet.").first().waitFor();
});

test("the diff cannot be edited after Accept, and an edit of its files does not block Undo", async () => {
  const { ui, editor, root, read } = session;
  const workspace = await Workspace.open(root);
  const draft = await proposeEdit(workspace, workspace.resolve("incoming/sloes"));
  const original = read("incoming/sloes/instruction.md");
  writeFiles(draft.folder, { "instruction.md": "Write 42 to /app/answer.txt.\n" });
  await passValidation(workspace, draft);
  await ui.row("Review", /^sloes, ready/).click();
  await editor.webview().getByRole("button", { name: "Accept" }).click();
  await editor.page.getByRole("tab", { name: /decided, read-only/ }).waitFor();
  await ui.line(/Write.42/).click();
  await editor.page.keyboard.type("x");
  await editor.page
    .getByText(/Cannot edit in read-only|Editor is read-only/)
    .first()
    .waitFor();
  await editor.screenshot("accepted-diff");

  writeFiles(draft.folder, { "instruction.md": "Write 43 to /app/answer.txt.\n" });
  await editor.runCommand("Envwright: Undo Last Review Action");
  await ui.row("Review", /^sloes, stale/).waitFor();
  await editor.page.getByRole("tab", { name: /read-only/ }).waitFor({ state: "detached" });
  await ui.line(/Write.43/).waitFor();
  expect(read("incoming/sloes/instruction.md")).toBe(original);
});

test("the Batch page samples a delivery, filters it by a chart, decides, undoes and reports", async () => {
  const { ui, editor, root, read } = session;
  const { keyboard } = editor.page;
  // A task that cannot be loaded is judged without a container.
  for (let number = 100; number < 220; number++)
    writeFiles(root, { [`second/torn-${number}/task.toml`]: `[torn ${number}` });
  await ui.row("Tasks", /^second/).waitFor();
  await keyboard.press("Control+Shift+E");
  const explorer = editor.page.locator(".explorer-folders-view");
  await ui.fromMenu(explorer.getByRole("treeitem", { name: "second", exact: true }), "Open Batch");
  const page = editor.webview();
  const button = (name: string | RegExp) => page.getByRole("button", { name }).first();
  const rows = page.getByRole("listbox", { name: "Tasks" }).getByRole("option");
  await button("Select all 120").waitFor();
  await ui.showViews();
  await button("Verify a sample of 50").click();
  await page.getByText("A random sample of 50 out of 120 tasks (seed 0): all").waitFor();
  await button(/^Broken 100% 9\d%–100%/).waitFor();
  await button(/^Verified 50 70 not verified/).waitFor();

  await rows.first().click();
  await keyboard.press("Shift+End");
  await page.getByText("120 selected").waitFor();
  expect(await rows.count()).toBeLessThan(60);

  // The page follows the files, and what they say stays text.
  const tag = "<img src=x>";
  for (const name of ["eggs", "ferns", "gems"]) {
    writeFiles(root, bundle(`../second/${name}`, `Count ${name}.`, NO_REWARD_ON_FAILURE));
    writeFiles(root, { [`second/${name}/task.toml`]: `[metadata]\ntags = ["${tag}"]\n` });
  }
  await page.getByRole("tab", { name: "Tags" }).click();
  await button(`${tag} 3`).waitFor();
  expect(await page.locator("img").count()).toBe(0);
  await page.getByRole("tab", { name: "Findings" }).click();
  await button(/^Failing tests write no reward/).click();
  await page.getByText("3 of 123 tasks").waitFor();

  await rows.filter({ hasText: "eggs" }).click();
  await keyboard.press("Control+a");
  await page.getByText("3 selected").waitFor();
  await keyboard.press("Space");
  await page.getByText("2 selected").waitFor();
  await keyboard.press("r");
  await ui.answer("Reject 2 tasks", "No reward.");
  await eventually(() => rows.filter({ hasText: "Rejected" }).count()).toBe(2);
  expect(read("reviews/second/ferns.decision.json")).toContain("No reward.");
  expect(read("reviews/second/eggs.decision.json")).toBeUndefined();
  await button("Undo").click();
  await eventually(() => read("reviews/second/ferns.decision.json")).toBeUndefined();

  await button("Waive").click();
  await ui.answer('"Failing tests write no reward" in 2 tasks', "It counts as 0.");
  await page.getByText("1 of 123 tasks").waitFor();

  await button("Compare…").click();
  await ui.choose("incoming");
  await button(/^Newly wrong 1\d\d/).waitFor();
  await button("Report…").click();
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.toast("the report on 123 tasks").waitFor();
  expect(read("second-report.html")).toContain("Newly wrong");
});
