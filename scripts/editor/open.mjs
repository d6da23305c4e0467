// Opens a folder for a person, in whichever VS Code can be had, and waits until they are done.
import { setTimeout as sleep } from "node:timers/promises";
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { VSIX } from "../lib/paths.mjs";
import { logTail } from "../lib/processes.mjs";
import { capture, findProgram, run } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";
import { installExtension, startCodeServer } from "./code-server.mjs";
import { createProfile, isRemoteClient, outsideAnyEditor } from "./profile.mjs";

/** @typedef {{ profile: import("./profile.mjs").Profile, workspace: string, env: NodeJS.ProcessEnv }} Session */

function findDesktopCode() {
  const hasDisplay =
    process.platform !== "linux" || process.env.DISPLAY || process.env.WAYLAND_DISPLAY;
  const program = process.platform === "win32" ? undefined : findProgram("code");
  return hasDisplay && program && !isRemoteClient(program) ? program : undefined;
}

/** @param {string} program @param {Session} session */
async function openOnDesktop(program, { profile, workspace, env }) {
  // A profile of its own makes a new instance, and only a new instance takes on our environment.
  const args = [...profile.args, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])];
  const options = { env: outsideAnyEditor(env) };
  await capture(program, [...args, "--install-extension", VSIX], options);
  say(`Opening ${workspace} in VS Code. Close its window to finish.`);
  await run(program, [...args, "--new-window", "--wait", workspace], options);
}

/** @param {Session} session */
async function openInBrowser(session) {
  await installExtension(session.profile, VSIX);
  const server = await startCodeServer(session);
  try {
    say(
      `Open VS Code at ${server.url}\nThe password is in ${server.passwordFile}\nPress Ctrl-C to finish.`,
    );
    while (server.isRunning()) await sleep(500, undefined, { signal: interruption });
    throw new ScriptError(`code-server has stopped.\n${logTail(server.log)}`);
  } finally {
    await server.stop();
  }
}

/** @param {string} workspace @param {NodeJS.ProcessEnv} env */
export async function openInEditor(workspace, env) {
  const session = { profile: createProfile(), workspace, env };
  try {
    const desktop = findDesktopCode();
    await (desktop ? openOnDesktop(desktop, session) : openInBrowser(session));
  } catch (error) {
    if (!(error instanceof MissingTool)) throw error;
    say(`No editor could be opened: ${error.message}`);
    say(
      `To use your own VS Code, run "Extensions: Install from VSIX..." on ${VSIX}\nand open ${workspace}`,
    );
  } finally {
    session.profile.remove();
  }
}
