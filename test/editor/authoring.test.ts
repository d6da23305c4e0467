// Managing tasks, the Test Explorer and a window of several folders. Nothing here starts a container.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { editorSession } from "../support/editor-session";
import { tb1Files } from "../support/terminal-bench";
import { eventually } from "../support/workbench";
import { taskFiles, writeFiles } from "../support/workspace";

const childOf = (parent: string) => `[metadata.envwright]\nparent = "${parent}"\ngeneration = 1\n`;

const session = editorSession({
  ...taskFiles("tasks/answer"),
  ...taskFiles("tasks/draft"),
  ...taskFiles("tasks/heir", { "task.toml": childOf("draft") }),
  ...taskFiles("tasks/spare"),
  ...tb1Files("legacy/double"),
  ...tb1Files("legacy/broken", { "task.yaml": "instruction: [\n" }),
});

async function openPageOf(task: string): Promise<void> {
  await session.editor.runCommand("Envwright: Open Task Page");
  await session.ui.question.getByPlaceholder("Which task?").waitFor();
  await session.ui.choose(task);
  await tab(task).waitFor();
}

/** From the palette, since a click on a row can be lost while its view refreshes. */
async function runOn(task: string, command: string): Promise<void> {
  await openPageOf(task);
  await session.editor.runCommand(`Envwright: ${command}`);
}

const tab = (name: string) => session.editor.page.locator(`.tab[aria-label^="${name}"]`);

test("the palette has the commands that apply, and they take the task in front", async () => {
  const { ui, editor } = session;
  await eventually(() => ui.palette("Verify")).toEqual([
    "Verify",
    "Verify All Tasks",
    "Verify Quickly",
  ]);
  for (const words of ["Rename", "Proposal", "Resume Job", "Play"])
    expect(await ui.palette(words)).toEqual([]);

  await openPageOf("spare");
  await eventually(() => ui.palette("Rename")).toEqual(["Rename Task…"]);
  await editor.runCommand("Envwright: Run Rollouts…");
  await ui.question.getByText("Run spare").waitFor();
  await editor.page.keyboard.press("Escape");

  await ui.openFile("tasks/heir/instruction.md");
  await ui.line("Write the product").waitFor();
  await editor.runCommand("Envwright: Rename Task…");
  await ui.question.getByText("Rename heir").waitFor();
});

test("a duplicate gets the files under a new name", async () => {
  const { ui, read } = session;
  await runOn("answer", "Duplicate Task…");
  await ui.answer("The name of its folder", "twin");
  await eventually(() => ui.rows("Tasks")).toContain("twin, not verified");
  await eventually(() => read("tasks/twin/tests/test.sh")).toBe(read("tasks/answer/tests/test.sh"));
});

test("a rename refuses a taken name, and takes the child and the open tabs along", async () => {
  const { ui, editor, read } = session;
  await openPageOf("draft");
  await editor.webview().getByRole("button", { name: "instruction.md" }).click();
  await ui.line("Write the product").waitFor();
  await editor.runCommand("Envwright: Rename Task…");
  await ui.question.getByText("Its children, harnesses and review follow").waitFor();
  await ui.question.locator(".quick-input-box input").fill("answer");
  await ui.question.getByText("That name is taken.").waitFor();
  await ui.answer("Rename draft", "final");

  await eventually(() => read("tasks/heir/task.toml")).toBe(childOf("final"));
  await eventually(() => ui.rows("Tasks")).toContain("final, not verified · 1 child");
  await tab("final").waitFor();
  const files = () =>
    tab("instruction.md")
      .locator(".monaco-icon-label")
      .evaluateAll((labels) => labels.map(({ ariaLabel }) => ariaLabel?.match(/tasks\/\w+/)?.[0]));
  await eventually(files).toEqual(["tasks/final"]);
});

test("where there is no trash, a deletion asks again, and closes the task's page", async () => {
  const { ui, read } = session;
  await runOn("spare", "Delete Task…");
  await ui.clickInDialog("Move to Trash");
  await ui.clickInDialog("Delete");
  await eventually(() => read("tasks/spare/task.toml")).toBeUndefined();
  await eventually(() => ui.rows("Tasks")).not.toContain("spare, not verified");
  await tab("spare").waitFor({ state: "detached" });
});

test("an import of Terminal-Bench tasks says what it skipped", async () => {
  const { ui, editor, root, read } = session;
  await editor.runCommand("Envwright: Import Tasks…");
  await ui.choose("A folder…");
  await ui.choose("legacy");
  await ui.question.getByText("double", { exact: true }).waitFor();
  await eventually(() => ui.question.locator(".quick-input-box input").inputValue()).toBe(
    `${root}/legacy/`,
  );
  await ui.question.getByRole("button", { name: "OK" }).click();
  await ui.answer("How many tasks", "");
  await ui.line(/broken:\sskipped/).waitFor();
  await eventually(() => ui.rows("Tasks")).toContain("double, not verified");
  await eventually(() => read("tasks/double/instruction.md")).toContain("Double /app/half.txt");

  // A typed source, here the same one, leaves an edit alone.
  fs.writeFileSync(path.join(root, "tasks/double/notes.md"), "mine");
  await editor.runCommand("Envwright: Import Tasks…");
  await ui.answer("A folder…", "legacy");
  await ui.answer("How many tasks", "");
  await ui.line(/double:\skept/).waitFor();
});

test("the Test Explorer runs a check, and runs it again after an edit", async () => {
  const { ui, editor, root } = session;
  await editor.runCommand("Testing: Focus on Test Explorer View");
  const row = (name: RegExp) => ui.test(name);
  await row(/^answer/)
    .locator(".monaco-tl-twistie")
    .click();
  await ui.clickOn(row(/^static/), "Run Test");
  await row(/^static \(Passed\)/).waitFor();

  await ui.clickOn(row(/^static/), "Turn on Continuous Run");
  // Nothing tells when the extension has begun to watch, so the edit is made until it is seen.
  const afterAnEdit = async () => {
    writeFiles(root, { "tasks/answer/instruction.md": "" });
    await row(/^static \(Failed\)/)
      .waitFor({ timeout: 5000 })
      .catch(() => undefined);
    return row(/^static/).getAttribute("aria-label");
  };
  await eventually(afterAnEdit).toMatch(/^static \(Failed\)/);
  writeFiles(root, taskFiles("tasks/answer"));
  await eventually(() => ui.testState(/^static/)).toBe("passed");
  await eventually(() => ui.testState(/^answer/)).toBe("passed");
});

test("each workspace in a window has its own tasks, and is found from a subfolder", async () => {
  const { ui, editor, root, read } = session;
  const { page } = editor;
  for (const side of ["east", "west"])
    writeFiles(root, { ...taskFiles(`${side}/tasks/same`), [`${side}/envwright.toml`]: "" });
  const file = path.join(root, "both.code-workspace");
  fs.writeFileSync(file, JSON.stringify({ folders: [{ path: "east" }, { path: "west/tasks" }] }));
  await page.goto(new URL(`/?workspace=${file}`, page.url()).href);
  await editor.runCommand("Envwright: Open Task Page");
  await ui.choose("west");
  await tab("same").waitFor();
  await editor.runCommand("Envwright: Duplicate Task…");
  await ui.answer("The name of its folder", "other");
  await eventually(() => ui.rows("Tasks")).toEqual([
    "east",
    "  same, not verified",
    "west",
    "  other, not verified",
    "  same, not verified",
  ]);
  await eventually(() => read("west/tasks/other/task.toml")).toBeDefined();
});
