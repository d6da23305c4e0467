// Processes that run in the background, and may outlive the command that started them.
import { spawn } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { ScriptError } from "./errors.mjs";
import { readIfPresent } from "./files.mjs";
import { lastLines } from "./programs.mjs";
import { interruption } from "./script.mjs";

const POLL_MS = 100;

/**
 * Names a live process as PID-START. The start time tells it from a later process that is given
 * the same number, so a stale record never gets a stranger signalled.
 * @param {number} pid
 */
export function identify(pid) {
  if (process.platform !== "linux") return sendSignal(pid, 0) ? `${pid}-0` : undefined;
  const fields = readIfPresent(`/proc/${pid}/stat`)?.split(") ").at(-1)?.split(" ") ?? [];
  const [state, startTime] = [fields[0], fields[19]];
  return startTime && state !== "Z" ? `${pid}-${startTime}` : undefined;
}

/** @param {string} identity */
export function isAlive(identity) {
  return identify(parseInt(identity)) === identity;
}

/** @param {number} pid @param {NodeJS.Signals | 0} signal */
function sendSignal(pid, signal) {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/**
 * Starts a program in a process group of its own, where Ctrl-C does not reach it before its
 * clients have finished.
 * @param {string} program @param {string[]} args @param {{ env: NodeJS.ProcessEnv, log: string }} options
 */
export function startDaemon(program, args, { env, log }) {
  const output = fs.openSync(log, "w");
  const child = spawn(program, args, { env, detached: true, stdio: ["ignore", output, output] });
  fs.closeSync(output);
  // A program that cannot be started has no pid, which is reported below.
  child.on("error", () => undefined).unref();
  const identity = child.pid && identify(child.pid);
  if (!identity) throw new ScriptError(`${program} did not start.\n${logTail(log)}`);
  return identity;
}

/**
 * Polls until the probe gives something, and fails with the log if the daemon ends or stalls.
 * @template T
 * @param {{ name: string, identity: string, log: string }} daemon
 * @param {() => T | Promise<T>} probe
 * @returns {Promise<NonNullable<T>>}
 */
export async function untilReady({ name, identity, log }, probe) {
  const deadline = Date.now() + 90_000;
  while (isAlive(identity) && Date.now() < deadline) {
    const result = await probe();
    if (result) return result;
    await sleep(POLL_MS, undefined, { signal: interruption });
  }
  throw new ScriptError(`${name} did not start.\n${logTail(log)}`);
}

/** Asks a daemon to end, and then ends whatever is left of its group. @param {string} identity */
export async function stopDaemon(identity) {
  if (!isAlive(identity)) return;
  const pid = parseInt(identity);
  const deadline = Date.now() + 30_000;
  sendSignal(pid, "SIGTERM");
  while (isAlive(identity) && Date.now() < deadline) await sleep(POLL_MS);
  sendSignal(-pid, "SIGKILL");
}

/** @param {string} log */
export function logTail(log) {
  return lastLines(readIfPresent(log) ?? "");
}
