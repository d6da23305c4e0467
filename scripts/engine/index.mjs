import { debianVersionIfRoot } from "../lib/debian.mjs";
import { MissingTool } from "../lib/errors.mjs";
import { say } from "../lib/script.mjs";
import { withPrivateEngine } from "./private-engine.mjs";
import { findUserEngine } from "./user-engine.mjs";

/**
 * @typedef {object} Engine
 * @property {string} host its address, in the form of DOCKER_HOST
 * @property {boolean} isPrivate whether it is ours, and so has stand-ins for base images
 * @property {NodeJS.ProcessEnv} env the whole environment for a program that is to use it
 */

/**
 * Does some work with the user's Docker engine, or else with a private one that is stopped
 * afterwards. Call it inside `runScript`, so that Ctrl-C stops the engine too.
 * @template T
 * @param {(engine: Engine) => Promise<T>} work
 * @returns {Promise<T>}
 */
export async function withEngine(work) {
  const engine = await findUserEngine();
  if (engine) {
    say(`Using the Docker engine at ${engine.host}`);
    return work(engine);
  }
  if (debianVersionIfRoot() === "12") return withPrivateEngine(work);
  throw new MissingTool(
    "No Docker engine answers.\nInstall Docker Engine or Docker Desktop (https://docs.docker.com/get-docker/) and start it,\nor set DOCKER_HOST to an engine that is running.",
  );
}
