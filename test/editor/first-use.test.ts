import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { taskFiles, writeFiles } from "../support/workspace";

const scratch = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "envwright-test-")));
afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

const session = editorSession(
  { ...taskFiles("tasks/answer"), ...taskFiles("tasks/broken", { "task.toml": "[agent\n" }) },
  { trust: false, env: { DOCKER_HOST: `unix://${scratch}/no-engine.sock` } },
);

const statusBar = (text: string) => session.editor.page.locator(".statusbar").getByText(text);

/** Takes the engine's place, and answers nothing. */
async function hangingEngine() {
  const sockets: net.Socket[] = [];
  const server = net.createServer((socket) => sockets.push(socket.on("error", () => undefined)));
  await once(server.listen(path.join(scratch, "no-engine.sock")), "listening");
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
}

test("the first Get Started of a profile opens our tour, with a step for a task of one's own", async () => {
  const { editor } = session;
  await editor.runCommand("Envwright: Get Started");
  const steps = editor.page.locator(".getting-started-step .step-title");
  await steps.first().waitFor();
  expect(await steps.allInnerTexts()).toEqual([
    "Open the samples",
    "Check the setup",
    "Verify a task",
    "Measure a pass rate",
    "Get a proposal",
    "Review it, and accept",
    "Bring a task of your own",
    "Bring your own agent",
  ]);
  await steps.getByText("Bring a task of your own").click();
  await editor.page.getByRole("button", { name: "Import Tasks" }).waitFor();
  await editor.screenshot("tour-own");
});

test("in Restricted Mode tasks are shown, and nothing runs", async () => {
  const { ui, editor, root } = session;
  await eventually(() => ui.rows("Tasks")).toEqual(["answer, not verified", "broken, unreadable"]);
  await statusBar("Envwright: read-only").waitFor();
  await ui.row("Review", /^Not verified/).click();
  await editor.page.keyboard.press("a");
  await ui.toast("only reads and shows").waitFor();
  await editor.screenshot("restricted");
  expect(await ui.palette("Verify")).toEqual([]);

  await editor.runCommand("Notifications: Clear All Notifications");
  await ui.row("Tasks", /^answer/).click();
  await editor.webview().getByRole("button", { name: "Verify", exact: true }).first().click();
  await ui.toast("only reads and shows").waitFor();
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

test("with an engine that hangs, Verify says so, and all that needs none goes on meanwhile", async () => {
  const { ui, editor, root, read } = session;
  await hangingEngine();
  await ui.clickOn(ui.row("Tasks", /^answer/), "Verify");
  await ui.reach(ui.row("Tasks", /^answer, verifying/), "answer");

  const skill = ".claude/skills/envwright/SKILL.md";
  await editor.runCommand("Envwright: Install the Skill for Coding Agents");
  await ui.toast(`Wrote ${skill}`).waitFor();
  const shipped = read(skill);
  expect(shipped).toContain("envwright verify");
  writeFiles(root, { [skill]: "My own." });
  await editor.runCommand("Envwright: Install the Skill for Coding Agents");
  await editor.page.locator(".monaco-dialog-box").getByText("differs").waitFor();
  expect(read(skill)).toBe("My own.");
  await ui.clickInDialog("Replace");
  await eventually(() => read(skill)).toBe(shipped);

  await ui.toast("it stayed silent").waitFor();
  await ui.row("Tasks", /^answer, (error|not verified)/).waitFor();
});

test("a cancelled verification is no pass, though a check of it had passed", async () => {
  const { ui, editor, root } = session;
  await hangingEngine();
  writeFiles(root, taskFiles("tasks/cut", { "instruction.md": "Write 42 to /app/answer.txt.\n" }));
  await ui.row("Tasks", /^cut,/).waitFor();
  await ui.openFile("tasks/cut/task.toml");
  await editor.runCommand("Testing: Focus on Test Explorer View");
  await ui.test(/^cut/).locator(".monaco-tl-twistie").click();
  await editor.runCommand("Envwright: Verify");
  await eventually(() => ui.testState(/^static/)).toBe("passed");
  await ui.clickInToast("Verifying cut", "Cancel");

  await eventually(() => ui.testState(/^cut/)).toBe("skipped");
  await editor.page.locator(".testing-run-glyph.codicon-testing-skipped-icon").waitFor();
  await editor.screenshot("cancelled");
  await ui.showViews();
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
