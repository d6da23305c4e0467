// The frame around each command: how it speaks, how it is interrupted, and how it ends.
import os from "node:os";
import { ScriptError } from "./errors.mjs";

/** @typedef {"SIGINT" | "SIGTERM" | "SIGHUP"} StopSignal */

/** @type {StopSignal[]} */
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];

const controller = new AbortController();

/** Aborts on Ctrl-C and its like. The reason is the name of the signal. */
export const interruption = controller.signal;

/** @param {string} message */
export function say(message) {
  console.error(`» ${message.replaceAll("\n", "\n  ")}`);
}

/**
 * A signal does not end the process here. It makes the work in hand throw, so that every
 * `finally` on the way out gets to stop what it started.
 * @param {() => Promise<unknown>} main
 */
export async function runScript(main) {
  for (const signal of STOP_SIGNALS) process.on(signal, () => controller.abort(signal));
  // Cleaning up must go on when the terminal or the pipe that we write to has gone.
  process.stderr.on("error", () => undefined);
  try {
    await main();
  } catch (error) {
    process.exitCode = 1;
    if (interruption.aborted) return;
    if (!(error instanceof ScriptError)) throw error;
    say(error.message);
  } finally {
    const signal = STOP_SIGNALS.find((name) => name === interruption.reason);
    if (signal) process.exitCode = 128 + os.constants.signals[signal];
  }
}
