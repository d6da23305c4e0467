// Starts and stops the private dockerd. Callers hold the engine's lock.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { readIfPresent, replaceFile } from "../lib/files.mjs";
import { isAlive, startDaemon, stopDaemon, untilReady } from "../lib/processes.mjs";
import { withPathPrefix } from "../lib/programs.mjs";
import { clientEnvironment, HOME, HOST, RUNTIME, TOOLS } from "./layout.mjs";
import { pingFailure } from "./ping.mjs";

const IDENTITY = path.join(HOME, "dockerd.process");
const CONFIG = path.join(HOME, "daemon.json");
const LOG = path.join(HOME, "dockerd.log");

const SETTINGS = {
  hosts: [HOST],
  group: "root",
  "data-root": path.join(HOME, "data"),
  "exec-root": RUNTIME,
  pidfile: path.join(RUNTIME, "dockerd.pid"),
  // Each of these would change the host's network.
  bridge: "none",
  iptables: false,
  "ip-forward": false,
  "ip-masq": false,
};

const answers = async () => !(await pingFailure(HOST));

export async function isRunning() {
  return isAlive(readIfPresent(IDENTITY) ?? "") && (await answers());
}

export async function start() {
  // An engine that hangs, or the pid files of one that was killed, would be in the way.
  await stop();
  fs.mkdirSync(RUNTIME, { recursive: true, mode: 0o700 });
  replaceFile(CONFIG, JSON.stringify(SETTINGS, null, 2));
  const env = withPathPrefix(clientEnvironment(), path.join(TOOLS, "usr/sbin"));
  const identity = startDaemon("dockerd", ["--config-file", CONFIG], { env, log: LOG });
  replaceFile(IDENTITY, identity);
  await untilReady({ name: "dockerd", identity, log: LOG }, answers);
}

/** @returns {Promise<boolean>} whether there was an engine to stop */
export async function stop() {
  const identity = readIfPresent(IDENTITY) ?? "";
  const wasRunning = isAlive(identity);
  await stopDaemon(identity);
  fs.rmSync(IDENTITY, { force: true });
  removeRuntimeFolder();
  return wasRunning;
}

function removeRuntimeFolder() {
  // dockerd leaves network namespaces mounted here, and a mounted file cannot be removed.
  const mountPoints = (readIfPresent("/proc/self/mounts") ?? "")
    .split("\n")
    .flatMap((line) => line.split(" ")[1] ?? [])
    .filter((mountPoint) => mountPoint.startsWith(`${RUNTIME}/`));
  if (mountPoints.length > 0) spawnSync("umount", ["--lazy", ...mountPoints]);
  fs.rmSync(RUNTIME, { recursive: true, force: true });
}
