import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { REPOSITORY } from "./workspace";

export const CLI = path.join(REPOSITORY, "dist/cli.js");

/** Starts the built command line. `finished` gives its outcome. */
export function startCli(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd,
    env: { ...process.env, NO_COLOR: "1", ...env },
    stdio: ["pipe", "pipe", "pipe"],
  });
  let stdout = "";
  let stderr = "";
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const finished = once(child, "close").then(([status]) => ({
    status: status as number | null,
    stdout,
    stderr,
    json: () => JSON.parse(stdout),
  }));
  return { child, finished };
}

export function runCli(cwd: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const { child, finished } = startCli(cwd, args, env);
  child.stdin.end();
  return finished;
}
