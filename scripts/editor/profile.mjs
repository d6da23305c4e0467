// A throwaway VS Code profile, which keeps the user's own settings and extensions out of it.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { replaceFile } from "../lib/files.mjs";
import { withoutVariables } from "../lib/programs.mjs";

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "git.openRepositoryInParentFolders": "never",
  "telemetry.telemetryLevel": "off",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

/** @typedef {ReturnType<typeof createProfile>} Profile */

/** @param {Record<string, unknown>} [settings] */
export function createProfile(settings = {}) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-editor-"));
  const data = path.join(folder, "data");
  const extensions = path.join(folder, "extensions");
  replaceFile(
    path.join(data, "User/settings.json"),
    JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2),
  );
  return {
    folder,
    extensions,
    args: ["--user-data-dir", data, "--extensions-dir", extensions],
    remove: () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }),
  };
}

/**
 * In an editor's terminal, these variables would hand our commands over to that editor.
 * @param {NodeJS.ProcessEnv} env
 */
export function outsideAnyEditor(env) {
  return withoutVariables(env, /^(VSCODE_|CODE_SERVER_|ELECTRON_RUN_AS_NODE$)/);
}

/**
 * In a remote or WSL terminal, an editor's command only drives the user's own installation. It
 * ignores a profile's arguments, and would install the extension among theirs.
 * @param {string} program
 */
export function isRemoteClient(program) {
  return /\/remote-cli\/|^\/mnt\/[a-z]\//.test(fs.realpathSync(program));
}
