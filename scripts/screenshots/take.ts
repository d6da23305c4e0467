// Each image of docs/images, and the clicks that lead to it.
import path from "node:path";
import { type Editor, openEditor } from "../../test/support/editor";
import { ROOT } from "../lib/paths.mjs";

const SETTINGS = {
  "workbench.colorTheme": "Dark Modern",
  "window.commandCenter": false,
  "workbench.layoutControl.enabled": false,
};
const PATIENCE_MS = 240_000;
/** For a chart to be drawn again at its final size. */
const SETTLE_MS = 2500;

async function choose({ page }: Editor, typed: string, label = typed): Promise<void> {
  const question = page.locator(".quick-input-widget");
  await question
    .locator(".quick-input-title")
    .getByText(/^Open|^Review/)
    .waitFor();
  await question.locator(".quick-input-box input").fill(typed);
  await question.getByRole("option").filter({ hasText: label }).first().click();
}

async function choosePolicy(editor: Editor, name: RegExp): Promise<void> {
  await editor.webview().getByRole("combobox", { name: "Policy" }).click();
  await editor.webview().getByRole("option", { name }).first().click();
}

interface Scene {
  /** The whole window, and not only the editors. */
  isWhole?: boolean;
  show(editor: Editor): Promise<unknown>;
}

const SCENES: Record<string, Scene> = {
  overview: {
    isWhole: true,
    async show(editor) {
      await editor.page
        .getByRole("tab", { name: /^Envwright/ })
        .first()
        .click();
      await editor.runCommand("Envwright: Open Frontier");
      await choosePolicy(editor, /^pretend/);
      await editor
        .webview()
        .getByRole("option", { name: /^git-recover-release.*reduce/ })
        .click();
      await editor.page
        .getByRole("treeitem", { name: /^inventory-report, flagged/ })
        .first()
        .waitFor();
    },
  },
  batch: {
    async show(editor) {
      await editor.page
        .getByRole("treeitem", { name: /^flawed/ })
        .first()
        .click({ button: "right" });
      await editor.page.getByRole("menuitem", { name: "Open Batch" }).hover();
      await editor.page.keyboard.press("Enter");
      const page = editor.webview();
      await page.getByRole("option", { name: /inventory-report/ }).click();
      await page.getByText("1 selected").waitFor();
    },
  },
  task: {
    async show(editor) {
      await editor.runCommand("Envwright: Open Task Page");
      await choose(editor, "inventory-report");
      await editor.webview().getByText("test_one_row_per_sku").first().click();
    },
  },
  trajectory: {
    async show(editor) {
      await editor.runCommand("Envwright: Open Trajectory");
      await choose(editor, "run-it-first", "fix-rate-limiter #2");
      await editor
        .webview()
        .getByRole("button", { name: /^fired at/ })
        .click();
    },
  },
  lineage: {
    async show(editor) {
      await editor.runCommand("View: Toggle Primary Side Bar Visibility");
      await editor.runCommand("Envwright: Open Lineage");
      await editor.webview().getByRole("combobox", { name: "Lineage" }).click();
      await editor
        .webview()
        .getByRole("option", { name: /^repair-orders-csv/ })
        .click();
      await choosePolicy(editor, /^pretend/);
      await editor
        .webview()
        .getByRole("button", { name: /^replay-/ })
        .first()
        .click();
      await editor.webview().getByText("What changed").waitFor();
    },
  },
  review: {
    async show(editor) {
      await editor.runCommand("Envwright: Review Proposal");
      await choose(editor, "git-recover-release");
      await editor.webview().getByText("Diagnosis").waitFor();
    },
  },
};

export async function takeAll(workspace: string): Promise<void> {
  const editor = await openEditor({
    workspace,
    settings: SETTINGS,
    viewport: { width: 1400, height: 780 },
  });
  editor.page.setDefaultTimeout(PATIENCE_MS);
  try {
    for (const [name, scene] of Object.entries(SCENES)) {
      await scene.show(editor);
      await editor.page.mouse.move(0, 0);
      await editor.page.waitForTimeout(SETTLE_MS);
      const file = path.join(ROOT, "docs/images", `${name}.png`);
      const part = scene.isWhole ? editor.page : editor.page.locator(".part.editor");
      await part.screenshot({ path: file, animations: "disabled" });
      console.log(path.relative(ROOT, file));
      await editor.runCommand("View: Close All Editors");
    }
  } finally {
    await editor.close();
  }
}
