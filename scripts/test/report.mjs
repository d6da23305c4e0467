// Runs the steps of `npm test`, going on after a failure, and sums them up.
import { MissingTool, ScriptError } from "../lib/errors.mjs";
import { say } from "../lib/script.mjs";

/** @typedef {{ status: "passed" | "FAILED" | "SKIPPED", reason?: string }} Outcome */

export class Report {
  /** @type {(Outcome & { name: string, seconds: number })[]} */
  #steps = [];
  #allowsSkips;

  /** @param {{ allowsSkips: boolean }} options whether a missing tool skips a step or fails it */
  constructor({ allowsSkips }) {
    this.#allowsSkips = allowsSkips;
  }

  get failed() {
    return this.#steps.some((step) => step.status === "FAILED");
  }

  /** @param {string} name @param {() => Promise<unknown>} work @returns {Promise<boolean>} whether it passed */
  async step(name, work) {
    say(name);
    const started = performance.now();
    const outcome = await this.#outcomeOf(work);
    if (outcome.reason) say(`${name} ${outcome.status}: ${outcome.reason}`);
    this.#steps.push({ name, seconds: (performance.now() - started) / 1000, ...outcome });
    return outcome.status === "passed";
  }

  /** @param {() => Promise<unknown>} work @returns {Promise<Outcome>} */
  async #outcomeOf(work) {
    try {
      await work();
      return { status: "passed" };
    } catch (error) {
      if (!(error instanceof ScriptError)) throw error;
      const skips = this.#allowsSkips && error instanceof MissingTool;
      return { status: skips ? "SKIPPED" : "FAILED", reason: error.message };
    }
  }

  summary() {
    const lines = this.#steps.flatMap(({ name, status, seconds, reason }) => [
      `${status.padEnd(8)} ${name.padEnd(14)} ${seconds.toFixed(1).padStart(6)} s`,
      ...(reason?.split("\n").map((line) => `         ${line}`) ?? []),
    ]);
    return `\n${lines.join("\n")}`;
  }
}
