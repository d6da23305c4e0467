// The workspace, the task and the command line that the benchmarks of rollouts share.
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import pLimit from "p-limit";
import { Runtime } from "../../extension/core/environment/runtime";
import { type EpisodeHost, inContainers } from "../../extension/core/rollout/host";
import { loadTask, type Task } from "../../extension/core/task/task";
import { Workspace } from "../../extension/core/workspace/workspace";

export const BASE_IMAGE = "python:3.11-slim-bookworm";

export const execute = promisify(execFile);

export async function inTempFolder<T>(work: (root: string) => Promise<T>): Promise<T> {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "envwright-bench-"));
  try {
    return await work(root);
  } finally {
    fs.rmSync(root, { recursive: true, force: true });
  }
}

export function writeTask(folder: string, files: Record<string, string>): string {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

/** A task with next to no work, so that all the time is the tool's. */
export function writeTrivialTask(folder: string, toml = ""): Promise<Task> {
  const files = {
    "task.toml": toml,
    "instruction.md": `Create /tmp/done (${path.basename(folder)}).\n`,
    "environment/Dockerfile": `FROM ${BASE_IMAGE}\nWORKDIR /app\n`,
    "solution/solve.sh": "#!/bin/bash\ntouch /tmp/done\n",
    "tests/test.sh":
      "#!/bin/bash\nif [ -e /tmp/done ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt\n",
  };
  return loadTask(writeTask(folder, files));
}

/** Names them task-0, task-1 and so on. */
export function writeTrivialTasks(folder: string, count: number): Promise<Task[]> {
  return pLimit(8).map(Array.from({ length: count }), (_, index) =>
    writeTrivialTask(path.join(folder, `task-${index}`)),
  );
}

export function withTrivialTask<T>(
  work: (host: EpisodeHost, task: Task) => Promise<T>,
): Promise<T> {
  return inTempFolder(async (root) => {
    const task = await writeTrivialTask(path.join(root, "task"));
    return work(inContainers(new Runtime(await Workspace.open(root))), task);
  });
}

/** Runs the built command line, which lies beside the bundle of a benchmark. */
export function runCli(cwd: string, args: string[]): Promise<{ stdout: string; stderr: string }> {
  const cli = path.join(path.dirname(process.argv[1] ?? ""), "cli.js");
  return execute(process.execPath, [cli, ...args], { cwd, maxBuffer: 1024 ** 3 });
}

/** A figure counts only if the work behind it was done. */
export function requireWins(trials: { reward: number | null }[], count: number): void {
  const wins = trials.filter(({ reward }) => reward === 1).length;
  if (wins !== count) throw new Error(`${wins} of ${count} trials passed.`);
}
