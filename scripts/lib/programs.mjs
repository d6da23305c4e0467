// Finding other programs and running them to their end.
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { ScriptError } from "./errors.mjs";
import { ROOT } from "./paths.mjs";
import { interruption } from "./script.mjs";

/** @typedef {{ cwd?: string, env?: NodeJS.ProcessEnv }} RunOptions */

/** @param {string} file */
export function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** The full path of the first of these that is on the PATH. @param {string[]} names */
export function findProgram(...names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter).filter(Boolean);
  return names
    .flatMap((name) => folders.map((folder) => path.resolve(folder, name)))
    .find(isExecutable);
}

/** @param {NodeJS.ProcessEnv} env @param {string[]} folders @returns {NodeJS.ProcessEnv} */
export function withPathPrefix(env, ...folders) {
  return { ...env, PATH: [...folders, env.PATH].filter(Boolean).join(path.delimiter) };
}

/** @param {NodeJS.ProcessEnv} env @param {RegExp} names @returns {NodeJS.ProcessEnv} */
export function withoutVariables(env, names) {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.test(name)));
}

/**
 * @param {string} program @param {string[]} args @param {RunOptions} options
 * @param {import("node:child_process").StdioOptions} stdio
 * @returns {Promise<string>} the standard output, if it was piped
 */
async function execute(program, args, options, stdio) {
  interruption.throwIfAborted();
  const child = spawn(program, args, { cwd: ROOT, ...options, stdio });
  const output = { stdout: "", stderr: "" };
  for (const stream of /** @type {const} */ (["stdout", "stderr"])) {
    child[stream]?.setEncoding("utf8").on("data", (text) => (output[stream] += String(text)));
  }

  const passOnInterruption = () => {
    // A terminal sends Ctrl-C to the child itself, and a second signal may cut its clean-up short.
    if (interruption.reason !== "SIGINT" || !process.stdin.isTTY) child.kill();
  };
  interruption.addEventListener("abort", passOnInterruption);
  /** @type {string | undefined} */
  const failure = await new Promise((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("close", (status, signal) =>
      resolve(status === 0 ? undefined : (signal ?? `exit status ${String(status)}`)),
    );
  });
  interruption.removeEventListener("abort", passOnInterruption);

  interruption.throwIfAborted();
  if (!failure) return output.stdout;
  const name = path.basename(program === process.execPath ? (args[0] ?? program) : program);
  throw new ScriptError(
    `${name} failed (${failure}).\n${lastLines(output.stderr || output.stdout)}`.trim(),
  );
}

/** @param {string} text */
export function lastLines(text) {
  return text.trim().split("\n").slice(-12).join("\n");
}

/** Runs a program on our terminal. @param {string} program @param {string[]} args @param {RunOptions} [options] */
export async function run(program, args, options = {}) {
  await execute(program, args, options, "inherit");
}

/** Runs a program silently. @param {string} program @param {string[]} args @param {RunOptions} [options] */
export function capture(program, args, options = {}) {
  return execute(program, args, options, ["ignore", "pipe", "pipe"]);
}

/** @param {string} script a path from the root @param {string[]} [args] @param {RunOptions} [options] */
export function runNode(script, args = [], options = {}) {
  return run(process.execPath, [path.resolve(ROOT, script), ...args], options);
}

/** @param {string[]} args @param {RunOptions} [options] */
export function runNpm(args, options = {}) {
  // Prefer the npm that started us. On Windows `npm` itself could only be run through a shell.
  const npm = process.env.npm_execpath;
  return npm?.endsWith("npm-cli.js") ? runNode(npm, args, options) : run("npm", args, options);
}

/** @param {Promise<unknown>} running */
export async function succeeds(running) {
  try {
    await running;
    return true;
  } catch (error) {
    if (error instanceof ScriptError) return false;
    throw error;
  }
}
