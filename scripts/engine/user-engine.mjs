// Looks for the user's own engine in the order that the docker client does, without needing it.
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { readJson } from "../lib/files.mjs";
import { capture, findProgram, succeeds } from "../lib/programs.mjs";
import { pingFailure } from "./ping.mjs";

/** @typedef {{ host: string, usesTls?: boolean }} Endpoint */

const configFolder = () => process.env.DOCKER_CONFIG || path.join(os.homedir(), ".docker");

/** @param {string[]} parts @returns {unknown} */
function readConfig(...parts) {
  try {
    return readJson(path.join(configFolder(), ...parts));
  } catch {
    return {};
  }
}

/** @param {string} name @returns {Endpoint | undefined} */
function contextEndpoint(name) {
  const id = createHash("sha256").update(name).digest("hex");
  const meta = /** @type {{ Endpoints?: { docker?: { Host?: string } } }} */ (
    readConfig("contexts", "meta", id, "meta.json")
  );
  const host = meta.Endpoints?.docker?.Host;
  const usesTls = fs.existsSync(path.join(configFolder(), "contexts", "tls", id));
  return host ? { host, usesTls } : undefined;
}

/** The endpoint that a variable names. The user chose it, so no other engine may take its place. */
function chosenEndpoint() {
  const {
    DOCKER_HOST: host,
    DOCKER_CONTEXT: context,
    DOCKER_TLS_VERIFY,
    DOCKER_CERT_PATH,
  } = process.env;
  if (host)
    return {
      variable: "DOCKER_HOST",
      host,
      usesTls: Boolean(DOCKER_TLS_VERIFY || DOCKER_CERT_PATH),
    };
  if (!context || context === "default") return undefined;
  const endpoint = contextEndpoint(context);
  if (!endpoint)
    throw new ScriptError(`DOCKER_CONTEXT is "${context}", but there is no such context.`);
  return { variable: "DOCKER_CONTEXT", ...endpoint };
}

/** @returns {Endpoint[]} */
function usualEndpoints() {
  const { currentContext } = /** @type {{ currentContext?: string }} */ (readConfig("config.json"));
  const current = currentContext && !process.env.DOCKER_CONTEXT && contextEndpoint(currentContext);
  const runtime = process.env.XDG_RUNTIME_DIR;
  const sockets = [
    "/var/run/docker.sock",
    ...(runtime ? [path.join(runtime, "docker.sock")] : []),
    path.join(os.homedir(), ".docker/run/docker.sock"),
    path.join(os.homedir(), ".docker/desktop/docker.sock"),
  ];
  const hosts =
    process.platform === "win32"
      ? ["npipe:////./pipe/docker_engine"]
      : sockets.filter((socket) => fs.existsSync(socket)).map((socket) => `unix://${socket}`);
  return [...(current ? [current] : []), ...hosts.map((host) => ({ host }))];
}

/** @param {Endpoint} endpoint */
async function failureOf({ host, usesTls }) {
  const isSecured = host.startsWith("ssh:") || (usesTls && !/^(unix|npipe):/.test(host));
  if (!isSecured) return pingFailure(host);
  // Keys and certificates are the client's business. Without it, Envwright's first call will tell.
  const client = findProgram("docker");
  return !client || (await succeeds(capture(client, ["version"])))
    ? undefined
    : "docker version failed";
}

/** @returns {Promise<import("./index.mjs").Engine | undefined>} */
export async function findUserEngine() {
  const chosen = chosenEndpoint();
  if (chosen) {
    const failure = await failureOf(chosen);
    if (!failure) return engineAt(chosen);
    throw new ScriptError(
      `${chosen.variable} points to ${chosen.host}, where no engine answers (${failure}).\n` +
        `Start that engine, or unset ${chosen.variable}.`,
    );
  }

  let forbidden;
  for (const endpoint of usualEndpoints()) {
    const failure = await failureOf(endpoint);
    if (!failure) return engineAt(endpoint);
    if (failure.includes("EACCES")) forbidden = endpoint.host;
  }
  if (!forbidden) return undefined;
  throw new MissingTool(
    `You may not use the Docker engine at ${forbidden}.\nJoin the docker group and log in again, or set up rootless Docker.`,
  );
}

/** @param {Endpoint} endpoint */
function engineAt({ host, usesTls }) {
  // DOCKER_HOST would override a context, and lose its certificates.
  return {
    host,
    isPrivate: false,
    env: { ...process.env, ...(usesTls ? {} : { DOCKER_HOST: host }) },
  };
}
