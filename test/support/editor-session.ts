import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, afterEach, beforeAll } from "vitest";
import { type Editor, type EditorOptions, openEditor } from "./editor";
import { Workbench } from "./workbench";
import { type Files, writeFiles } from "./workspace";

export interface Session {
  root: string;
  editor: Editor;
  ui: Workbench;
  /** The text of a file of the workspace, if it exists. */
  read(file: string): string | undefined;
}

interface SessionOptions extends Omit<EditorOptions, "workspace" | "ready"> {
  /** Runs on the workspace before the editor opens. */
  prepare?: (root: string) => Promise<unknown>;
}

/** Work of the editor's own that no test looks at, and that takes time from those that run. */
const IDLE_SETTINGS = {
  "editor.minimap.enabled": false,
  "editor.cursorBlinking": "solid",
  "git.enabled": false,
  "npm.autoDetect": "off",
  "remote.autoForwardPorts": false,
  "typescript.disableAutomaticTypeAcquisition": true,
  "typescript.tsserver.useSyntaxServer": "never",
  "workbench.localHistory.enabled": false,
};

/** One editor for all the tests of a file, since starting it takes longer than most of them. */
export function editorSession(files: Files, options: SessionOptions = {}): Session {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "envwright-test-")));
  const read = (file: string) => {
    const full = path.resolve(root, file);
    return fs.existsSync(full) ? fs.readFileSync(full, "utf8") : undefined;
  };
  const session = { root, read } as Session;

  beforeAll(async () => {
    writeFiles(root, files);
    const ready = options.prepare?.(root);
    // Its failure is thrown by `openEditor`.
    ready?.catch(() => undefined);
    const settings = {
      ...IDLE_SETTINGS,
      // Only then is a terminal's text in the page.
      "terminal.integrated.gpuAcceleration": "off",
      ...options.settings,
    };
    session.editor = await openEditor({ ...options, settings, ready, workspace: root });
    session.ui = new Workbench(session.editor.page);
    await session.ui.showViews();
  });

  afterEach(async ({ task }) => {
    if (task.result?.state === "fail")
      await session.editor.screenshot(`failed-${task.name.replace(/\W+/g, "-")}`);
    const { editor } = session;
    await editor.page.keyboard.press("Escape");
    const has = (selector: string) => editor.page.locator(selector).count();
    if (await has(".notification-toast"))
      await editor.runCommand("Notifications: Clear All Notifications");
    if (await has(".part.editor .tab")) await editor.runCommand("View: Close All Editors");
  });

  afterAll(async () => {
    await session.editor?.close();
    fs.rmSync(root, { recursive: true, force: true });
  });
  return session;
}
