import path from "node:path";
import { onTestFinished } from "vitest";
import type { Action, Environment } from "../../../extension/core/environment/environment";
import { loadHarness } from "../../../extension/core/harness/load";
import { loadTask, type Task } from "../../../extension/core/task/task";
import { type Failure, toFailure } from "../../../extension/core/errors/errors";
import { type Files, taskFiles, tempFolder } from "../../support/workspace";

/**
 * A world of file names that starts with `x`. It knows touch, rm, ls, echo and sleep, and its task
 * is to touch a file named after the task.
 */
export function toyEnvironment(task: Task): Environment {
  let files = new Set<string>();
  const instruction = `Touch ${task.name}.`;
  function run(command: string) {
    const [program, ...args] = command.split(" ");
    const name = args.join(" ");
    if (program === "touch") files.add(name);
    if (program === "rm" && !files.delete(name)) return { output: "no such file", exitCode: 1 };
    if (program === "sleep") return { output: "", exitCode: 124, timedOut: true };
    if (program === "ls") return { output: [...files].sort().join(" "), exitCode: 0 };
    return { output: program === "echo" ? name : "", exitCode: 0 };
  }
  return {
    reset: async () => ((files = new Set(["x"])), instruction),
    observe: async () => instruction,
    step: async ({ command, submit }) =>
      submit ? { output: "", exitCode: null, done: true } : { ...run(`${command}`), done: false },
    evaluate: async () => {
      const rewards = { reward: Number(files.has(task.name)) };
      const log = { path: "log", kind: "file" as const, mode: 0o644, size: 2 };
      const verifierFiles = [{ ...log, content: Buffer.from([0, 255]) }];
      const rest = { exitCode: 0, output: "", tests: [], agentTimedOut: false, flags: [] };
      const stepGrades = [{ task: task.name, rewards, verifierFiles, artifacts: [], ...rest }];
      return { stepGrades, rewards, ...rewards };
    },
    state: () => ({ leg: 0, hasNextInstruction: false, task, stepIndex: 0, staged: [] }),
    extendTime: () => undefined,
    save: async () => ({ files: [...files] }),
    restore: async (checkpoint) => void (files = new Set(checkpoint.files as string[])),
    close: async () => undefined,
  };
}

/** Tasks a, b and c, and a harness h. `files` are relative to the harness. */
export function harnessWorkspace(layers: unknown[], files: Files = {}, rest = {}): string {
  const own = {
    "harness.json": JSON.stringify({ version: 1, ...rest, layers }, null, 2),
    ...files,
  };
  return tempFolder({
    ...taskFiles("a"),
    ...taskFiles("b"),
    ...taskFiles("c"),
    ...Object.fromEntries(Object.entries(own).map(([name, text]) => [`h/${name}`, text])),
  });
}

/** Makes environments of task a in the harness. */
export async function harnessed(layers: unknown[], files: Files = {}) {
  const root = harnessWorkspace(layers, files);
  const harness = await loadHarness(path.join(root, "h"));
  const task = await loadTask(path.join(root, "a"));
  function open(): Environment {
    const environment = harness.wrap(task, toyEnvironment);
    onTestFinished(() => environment.close());
    return environment;
  }
  return { root, harness, task, open };
}

/** Task a under one Contract, already reset. */
export async function underHooks(source: string, seed = 0): Promise<Environment> {
  const { open } = await harnessed([{ contract: "hooks.ts" }], { "hooks.ts": source });
  const environment = open();
  await environment.reset(seed);
  return environment;
}

export function run(command: string): Action {
  return { command };
}

export function failureOf(work: Promise<unknown>): Promise<Failure> {
  return work.then(() => Promise.reject(new Error("It did not fail.")), toFailure);
}
