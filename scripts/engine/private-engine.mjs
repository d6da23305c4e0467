// An engine of our own, shared by the commands that run at the same time. The last one stops it.
import path from "node:path";
import { countClaims, makeClaim, withLock } from "../lib/claims.mjs";
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { interruption, say } from "../lib/script.mjs";
import * as daemon from "./daemon.mjs";
import { clientEnvironment, HOME, HOST } from "./layout.mjs";
import { ensureStandIns } from "./stand-ins.mjs";
import { ensureTools } from "./tools.mjs";

const LOCK = path.join(HOME, "lock");
const USERS = path.join(HOME, "users");

async function bringUp() {
  try {
    if (await daemon.isRunning()) {
      say(`Joining the private Docker engine at ${HOST}`);
    } else {
      say(`No Docker engine answers. Starting a private one at ${HOST}`);
      await ensureTools();
      await daemon.start();
    }
    await ensureStandIns();
  } catch (error) {
    if (!(error instanceof ScriptError)) throw error;
    throw new MissingTool(
      `The private engine could not be set up: ${error.message}\nInstall and start Docker, or set DOCKER_HOST.`,
    );
  }
  say(
    "Its base images are stand-ins: python:*, debian:* and ubuntu:* are all one Debian 12 image.",
  );
}

async function stopIfUnused() {
  // Asked twice: first so as not to wait for a lock in vain, then in case someone came meanwhile.
  if (countClaims(USERS) > 0) return;
  await withLock(LOCK, async () => {
    if (countClaims(USERS) === 0 && (await daemon.stop())) say("Stopped the private engine.");
  });
}

/**
 * @template T
 * @param {(engine: import("./index.mjs").Engine) => Promise<T>} work
 */
export async function withPrivateEngine(work) {
  const claim = makeClaim(USERS);
  try {
    await withLock(LOCK, bringUp, interruption);
    return await work({ host: HOST, isPrivate: true, env: clientEnvironment() });
  } finally {
    claim.drop();
    await stopIfUnused();
  }
}
