import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { taskFiles, writeFiles } from "../support/workspace";

const NAMES = Array.from({ length: 20 }, (_, index) => `bundle-${index + 10}`);

// Each has its own content, since a decision on one would cover its identical copies.
const bundle = (name: string, content: string) =>
  taskFiles(`incoming/${name}`, { "environment/name.txt": content });

const session = editorSession(Object.assign({}, ...NAMES.map((name) => bundle(name, name))), {
  prepare: (root) => runCli(root, ["verify", ".", "--checks", "static"]),
});

async function openFirst() {
  await session.ui.row("Review", /^bundle-10/).click();
  await session.editor.webview().getByText("bundle-10").first().waitFor();
}

function focusReaches(name: string) {
  return expect
    .poll(() => session.ui.focusedRow("Review"), { interval: 5, timeout: 120_000 })
    .toMatch(new RegExp(`^${name},`));
}

test("an undo right after a decision brings the focus back to the row", async () => {
  const { editor, read } = session;
  await openFirst();
  for (let round = 0; round < 15; round++) {
    await focusReaches("bundle-10");
    await editor.page.keyboard.press("a");
    await focusReaches("bundle-11");
    await editor.page.keyboard.press("u");
  }
  await focusReaches("bundle-10");
  expect(read("reviews/incoming/bundle-10.decision.json")).toBeUndefined();
});

test("a key that is pressed as soon as the next row has the focus acts on that row", async () => {
  const { ui, editor, read } = session;
  await openFirst();
  for (const name of NAMES) {
    await focusReaches(name);
    await editor.page.keyboard.press("f");
    await ui.answer(`Needs a Fix: ${name}`, `Mend ${name}.`);
  }
  for (const name of NAMES)
    await eventually(() => read(`reviews/incoming/${name}.decision.json`)).toContain(
      `Mend ${name}.`,
    );
});

test("rejecting a task that has a copy asks which is kept, and an edit leaves it barred", async () => {
  const { ui, editor, root, read } = session;
  writeFiles(root, { ...bundle("a-first", "same"), ...bundle("a-second", "same") });
  await ui.startOnTask("a-second", "Reject Task…");
  await ui.answer("Reject a-second", "We have it.");
  await ui.question.getByText("Reject every copy").waitFor();
  await editor.screenshot("reject-copy");
  await ui.choose("Keep incoming/a-first");
  await eventually(() => read("reviews/incoming/a-second.decision.json")).toContain("a-first");
  await ui.row("Tasks", /^a-second.*rejected/).click();
  expect(await ui.rows("Tasks")).toContain("a-first, not verified");
  writeFiles(root, { "incoming/a-second/instruction.md": "Write 42 to /app/answer.txt.\n" });
  await editor.webview().getByText("It stays barred").waitFor();
  await editor.screenshot("still-barred");
});

test("an edit as a proposal opens a draft beside the task", async () => {
  const { ui, editor } = session;
  await ui.fromMenu(ui.row("Tasks", /^a-first,/), "Edit as a Proposal");
  await ui.row("Review", /^a-first, draft/).waitFor();
  await editor.webview().getByText("An edit of incoming/a-first").first().waitFor();
  await editor.screenshot("edit-proposal");
});
