import { expect, test } from "vitest";
import { runCli } from "../support/cli";
import { editorSession } from "../support/editor-session";
import { eventually } from "../support/workbench";
import { taskFiles } from "../support/workspace";

const NAMES = Array.from({ length: 20 }, (_, index) => `bundle-${index + 10}`);

const session = editorSession(
  Object.assign({}, ...NAMES.map((name) => taskFiles(`incoming/${name}`))),
  { prepare: (root) => runCli(root, ["verify", ".", "--checks", "static"]) },
);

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
