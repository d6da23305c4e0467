// code-server is real VS Code, served to a browser.
import path from "node:path";
import { withLock } from "../lib/claims.mjs";
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { readIfPresent } from "../lib/files.mjs";
import { installOnce } from "../lib/install-once.mjs";
import { CACHE } from "../lib/paths.mjs";
import { isAlive, startDaemon, stopDaemon, untilReady } from "../lib/processes.mjs";
import { capture, findProgram, withoutVariables, withPathPrefix } from "../lib/programs.mjs";
import { interruption, say } from "../lib/script.mjs";
import { isRemoteClient, outsideAnyEditor } from "./profile.mjs";

const HOME = path.join(CACHE, "code-server");
const PREFIX = path.join(HOME, "env");
const ADVICE =
  "Put code-server on the PATH, or micromamba, mamba or conda so that it can be fetched.";

async function installFromCondaForge() {
  const conda = findProgram("micromamba", "mamba", "conda");
  if (!conda) throw new MissingTool(`code-server was not found.\n${ADVICE}`);
  say(`Installing code-server from conda-forge into ${PREFIX}`);
  try {
    await capture(conda, [
      "create",
      "--yes",
      "--prefix",
      PREFIX,
      "--override-channels",
      "--channel",
      "conda-forge",
      "code-server",
    ]);
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    throw new MissingTool(`code-server could not be installed: ${error.message}\n${ADVICE}`);
  }
}

/** The path of code-server, which is fetched first if need be. */
export async function ensureCodeServer() {
  const found = findProgram("code-server");
  if (found && !isRemoteClient(found)) return found;
  const install = () => installOnce(PREFIX, "code-server", installFromCondaForge);
  await withLock(path.join(HOME, "lock"), install, interruption);
  return path.join(PREFIX, "bin/code-server");
}

/**
 * @typedef {object} CodeServerOptions
 * @property {import("./profile.mjs").Profile} profile
 * @property {string} workspace the folder to open
 * @property {NodeJS.ProcessEnv} env what extensions see
 * @property {string[]} [args] more arguments for code-server
 */

/** @param {import("./profile.mjs").Profile} profile @param {NodeJS.ProcessEnv} baseEnv */
async function commandFor(profile, baseEnv) {
  const program = await ensureCodeServer();
  // These variables would override the port and the password. The Node beside code-server has to
  // come first: on an older one the window opens, but no extension activates.
  const env = withPathPrefix(
    withoutVariables(outsideAnyEditor(baseEnv), /^(PORT|PASSWORD|HASHED_PASSWORD)$/),
    path.dirname(program),
  );
  // code-server writes a random password into a configuration file that does not exist yet.
  const passwordFile = path.join(profile.folder, "config.yaml");
  const profileArgs = [...profile.args, "--config", passwordFile];
  return { program, env, passwordFile, profileArgs };
}

/** @param {import("./profile.mjs").Profile} profile @param {string} vsix */
export async function installExtension(profile, vsix) {
  const { program, env, profileArgs } = await commandFor(profile, process.env);
  await capture(program, [...profileArgs, "--install-extension", vsix], { env });
}

/** Serves a folder on a free loopback port, behind a new password. @param {CodeServerOptions} options */
export async function startCodeServer({ profile, workspace, env: baseEnv, args = [] }) {
  const { program, env, passwordFile, profileArgs } = await commandFor(profile, baseEnv);
  const log = path.join(profile.folder, "code-server.log");
  const serverArgs = [
    "--bind-addr=127.0.0.1:0",
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-proxy",
  ];
  const identity = startDaemon(program, [...profileArgs, ...serverArgs, ...args, workspace], {
    env,
    log,
  });
  const stop = () => stopDaemon(identity);
  try {
    const address = await untilReady(
      { name: "code-server", identity, log },
      () => /listening on (http:\S+)\s/.exec(readIfPresent(log) ?? "")?.[1],
    );
    const url = `${address}?folder=${encodeURIComponent(workspace).replaceAll("%2F", "/")}`;
    return { url, passwordFile, log, isRunning: () => isAlive(identity), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
