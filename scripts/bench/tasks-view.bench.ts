// In a window of the real editor that has come to rest, from the click that starts the extension.
import fs from "node:fs";
import path from "node:path";
import { openEditor } from "../../test/support/editor";
import type { Measurement } from "./measure";
import { inTempFolder, writeTrivialTasks } from "./scene";

const TASKS = 5000;
const REPEATS = 5;
const SETTLE_MS = 15_000;

/** Runs in the page. Gives the seconds from the next click until the view has all its rows. */
const WATCH = `void (window.listing = new Promise((resolve) => {
  let clickedAt;
  addEventListener("mousedown", () => (clickedAt = Date.now()), true);
  setInterval(() => {
    if (document.querySelector('.sidebar [aria-label^="task-0,"][aria-setsize="${TASKS}"]'))
      resolve((Date.now() - clickedAt) / 1000);
  }, 20);
}))`;

/** The tasks arrive after the window has opened, since they would start the extension with it. */
async function listOnce(workspace: string, tasks: string): Promise<number> {
  const moved = path.join(workspace, "tasks");
  fs.mkdirSync(workspace);
  const editor = await openEditor({ workspace });
  try {
    const { page } = editor;
    await page.waitForTimeout(SETTLE_MS);
    fs.renameSync(tasks, moved);
    await page.waitForTimeout(SETTLE_MS);
    if (await page.locator(".statusbar").getByText("Envwright").isVisible())
      throw new Error("The extension started before the click.");
    await page.evaluate(WATCH);
    await page
      .getByRole("tab", { name: /^Envwright/ })
      .first()
      .click();
    return await page.evaluate<number>("listing");
  } finally {
    await editor.close();
    if (fs.existsSync(moved)) fs.renameSync(moved, tasks);
  }
}

export function run(): Promise<Measurement[]> {
  return inTempFolder(async (folder) => {
    const root = fs.realpathSync(folder);
    const tasks = path.join(root, "tasks");
    await writeTrivialTasks(tasks, TASKS);
    const samples: number[] = [];
    while (samples.length < REPEATS)
      samples.push(await listOnce(path.join(root, `window-${samples.length}`), tasks));
    return [{ name: "The Tasks view lists 5,000 tasks", samples, unit: "s", target: 2 }];
  });
}
