import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, test } from "vitest";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { taskFiles } from "../support/workspace";

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "envwright-test-")));
afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

const session = editorSession(
  { ...taskFiles("tasks/answer"), ...taskFiles("tasks/broken", { "task.toml": "[agent\n" }) },
  { trust: false, env: { DOCKER_HOST: `unix://${scratch}/no-engine.sock` } },
);

const statusBar = (text: string) => session.editor.page.locator(".statusbar").getByText(text);

test("in Restricted Mode tasks are shown, and nothing runs", async () => {
  const { ui, editor, root } = session;
  await eventually(() => ui.rows("Tasks")).toEqual(["answer, not verified", "broken, unreadable"]);
  await statusBar("Envwright: read-only").waitFor();
  await ui.row("Review", /^Not verified/).click();
  await editor.page.keyboard.press("a");
  await ui.toast("only reads and shows").waitFor();
  await editor.screenshot("restricted");
  expect(fs.readdirSync(root)).toEqual(["tasks"]);
});

test("with no engine, the status bar and Verify say so", async () => {
  const { ui, editor } = session;
  await statusBar("Envwright: read-only").click();
  await editor.page
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await statusBar("Envwright: no engine").waitFor();
  await editor.runCommand("View: Close All Editors");
  await ui.clickOn(ui.row("Tasks", /^answer/), "Verify");
  await ui.reach(ui.toast("no-engine.sock"), "answer");
  await ui.toast("no-engine.sock").waitFor();
  await statusBar("Envwright: no engine").click();
  await ui.question.getByText("no-engine.sock").waitFor();
  await editor.screenshot("no-engine");
});

test("a new task starts from a template", async () => {
  const { ui, editor, read } = session;
  await editor.runCommand("Envwright: New Task…");
  await ui.choose("Shell");
  await ui.answer("The name of its folder", "fresh");
  await ui
    .row("Tasks", /^fresh, not verified/)
    .locator(".monaco-tl-twistie")
    .click();
  await ui.row("Tasks", /^Oracle/).waitFor();
  expect(read("tasks/fresh/tests/test.sh")).toContain("reward");
});

test("an empty window leads to the samples, where the tour goes on", async () => {
  const { ui, editor } = session;
  const { page } = editor;
  await page.goto(new URL("/?ew=true", page.url()).href);
  await ui.showViews();
  const button = ui.view("Tasks").getByRole("button", { name: "Open the Sample Workspace" });
  await button.waitFor();
  await editor.screenshot("empty-window");
  await button.click();
  await ui.answer("A new folder", path.join(scratch, "samples"));
  await page.getByText("Measure a pass rate").waitFor({ timeout: 180_000 });
  await ui.row("Tasks", /^inventory-report, not verified/).waitFor();
  await ui.row("Runs", /^3 tasks/).waitFor();
  await editor.screenshot("tour");
});
