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

test("a key that is pressed as soon as the next row has the focus acts on that row", async () => {
  const { ui, editor, read } = session;
  await ui.row("Review", /^bundle-10/).click();
  await editor.webview().getByText("bundle-10").first().waitFor();
  for (const name of NAMES) {
    await expect
      .poll(() => ui.focusedRow("Review"), { interval: 5, timeout: 120_000 })
      .toMatch(new RegExp(`^${name},`));
    await editor.page.keyboard.press("f");
    await ui.answer(`Needs a Fix: ${name}`, `Mend ${name}.`);
  }
  for (const name of NAMES)
    await eventually(() => read(`reviews/incoming/${name}.decision.json`)).toContain(
      `Mend ${name}.`,
    );
});
