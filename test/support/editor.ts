// Real VS Code for tests: code-server with the built .vsix installed, driven through Chromium.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { chromium, type Browser, type FrameLocator, type Page } from "playwright-core";
import { ensureChromium } from "../../scripts/editor/chromium.mjs";
import { installExtension, startCodeServer } from "../../scripts/editor/code-server.mjs";
import { createProfile } from "../../scripts/editor/profile.mjs";
import { withLock } from "../../scripts/lib/claims.mjs";
import { installOnce } from "../../scripts/lib/install-once.mjs";
import { ROOT, VSIX } from "../../scripts/lib/paths.mjs";
import { interruption } from "../../scripts/lib/script.mjs";

const SCREENSHOTS = path.join(ROOT, "test-results/screenshots");
const INSTALLED = path.join(ROOT, "test-results/installed");
const TIMEOUT_MS = 120_000;

/** Without these, Chromium calls home at every start. */
const OFFLINE_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-gpu",
  "--disable-quic",
  "--disable-sync",
  "--no-first-run",
];

/** Drawn without a GPU, a spinner or a progress bar takes most of a core. */
const STOP_ANIMATIONS = `addEventListener("DOMContentLoaded", () => {
  if (window !== top) return;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync("*, *::before { animation: none !important }");
  document.adoptedStyleSheets.push(sheet);
})`;

export interface EditorOptions {
  /** The folder to open. */
  workspace: string;
  /** Added to this process's environment for the extension. `undefined` removes a variable. */
  env?: NodeJS.ProcessEnv;
  /** User settings. */
  settings?: Record<string, unknown>;
  /** `false` opens the folder in Restricted Mode. */
  trust?: boolean;
  viewport?: { width: number; height: number };
  /** The extension to install, if not the one that `npm run package` wrote. */
  vsix?: string;
  /** The folders of further extensions. */
  extensions?: string[];
  /** The window opens only after this. Meanwhile the server and the browser start. */
  ready?: Promise<unknown>;
}

export interface Editor {
  page: Page;
  /** The folder of the editor's own logs. */
  logs: string;
  /** Runs the command with exactly this title in the Command Palette, category included. */
  runCommand(title: string): Promise<void>;
  /** The content of the webview that is showing. */
  webview(): FrameLocator;
  /** Saves `test-results/screenshots/NAME.png` and returns its path. */
  screenshot(name: string): Promise<string>;
  close(): Promise<void>;
}

export async function openEditor(options: EditorOptions): Promise<Editor> {
  const { workspace, trust = true, viewport = { width: 1440, height: 900 }, vsix = VSIX } = options;
  if (!fs.existsSync(vsix)) throw new Error(`${vsix} is missing. Run "npm run package" first.`);

  const profile = createProfile({
    "security.workspace.trust.startupPrompt": "never",
    "workbench.reduceMotion": "on",
    ...options.settings,
  });
  let server: Awaited<ReturnType<typeof startCodeServer>> | undefined;
  let browser: Browser | undefined;
  async function close(): Promise<void> {
    try {
      await browser?.close();
    } finally {
      await server?.stop();
      profile.remove();
    }
  }

  try {
    for (const folder of [await installed(vsix), ...(options.extensions ?? [])])
      fs.cpSync(folder, path.join(profile.extensions, path.basename(folder)), { recursive: true });
    const serving = startCodeServer({
      profile,
      workspace,
      env: { ...process.env, XDG_DATA_HOME: profile.folder, ...options.env },
      args: ["--auth=none", ...(trust ? ["--disable-workspace-trust"] : [])],
    }).then((started) => (server = started));
    const launching = ensureChromium()
      .then((executablePath) => chromium.launch({ executablePath, args: OFFLINE_FLAGS }))
      .then((launched) => (browser = launched).newPage({ viewport, locale: "en-US" }));
    // If one fails, the others must have started before they can be closed.
    await Promise.allSettled([serving, launching, options.ready]);
    const [{ url }, page] = await Promise.all([serving, launching, options.ready]);
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.addInitScript(STOP_ANIMATIONS);
    await page.goto(url);
    await page.locator(".explorer-folders-view").waitFor();
    return {
      page,
      logs: path.join(profile.folder, "data/logs"),
      runCommand: (title) => runCommand(page, title),
      webview: () =>
        page
          .locator("iframe.webview.ready:visible")
          .last()
          .contentFrame()
          .frameLocator("#active-frame"),
      screenshot: (name) => screenshot(page, name),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The folder that the editor makes of a .vsix. Installing takes seconds, so it is done once for each. */
async function installed(vsix: string): Promise<string> {
  const folder = path.join(INSTALLED, "envwright");
  const install = async (): Promise<void> => {
    const profile = createProfile();
    try {
      await installExtension(profile, vsix);
      const name = fs.readdirSync(profile.extensions).find((each) => each.startsWith("envwright."));
      if (!name) throw new Error(`${vsix} was not installed.`);
      fs.cpSync(path.join(profile.extensions, name), folder, { recursive: true });
    } finally {
      profile.remove();
    }
  };
  const hash = createHash("sha256").update(fs.readFileSync(vsix)).digest("hex");
  await withLock(
    path.join(INSTALLED, "lock"),
    () => installOnce(folder, hash, install),
    interruption,
  );
  return folder;
}

async function runCommand(page: Page, title: string): Promise<void> {
  const palette = page.locator(".quick-input-widget");
  const entry = palette.locator(".label-name").getByText(title, { exact: true }).first();
  const deadline = Date.now() + TIMEOUT_MS;
  // An open palette does not learn of commands that arrive later, and a view that is still loading
  // can take the focus and close it. So open it afresh until the entry can be clicked.
  // On a busy machine no short try succeeds, so each waits longer.
  for (let timeout = 2000; ; timeout *= 2) {
    try {
      await page.keyboard.press("F1");
      await palette.locator("input[type=text]").fill(`>${title}`, { timeout });
      await entry.click({ timeout });
      return;
    } catch (cause) {
      if (page.isClosed() || Date.now() > deadline)
        throw new Error(`The Command Palette does not offer "${title}".`, { cause });
      await page.keyboard.press("Escape");
    }
  }
}

async function screenshot(page: Page, name: string): Promise<string> {
  const file = path.join(SCREENSHOTS, `${name}.png`);
  await page.screenshot({ path: file, animations: "disabled" });
  return file;
}
