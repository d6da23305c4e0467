import { chmod, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../errors/errors";
import { exists, hiddenSibling, writeAtomic } from "../files/files";
import { encodeLike } from "../util/text";
import { TASK_FILE } from "./config";

/** Why a task cannot have this folder name, if it cannot. */
export function taskNameProblem(name: string): string | undefined {
  if (!name.trim()) return "A task needs a name.";
  if (name.startsWith(".") || name === "node_modules")
    return `Envwright does not look for tasks in a folder named "${name}".`;
  if (/[<>:"/\\|?*\p{Cc}]|[. ]$/u.test(name))
    return `"${name}" is not a folder name on every system.`;
  return undefined;
}

/** Refuses a place where a new task would not be found. */
export async function requireTaskName(folder: string, name = path.basename(folder)): Promise<void> {
  const problem = taskNameProblem(name);
  if (problem)
    throw new EnvwrightError("invalid-name", problem, 'Choose a name such as "rotate-logs".');
  for (
    let above = path.dirname(folder);
    above !== path.dirname(above);
    above = path.dirname(above)
  ) {
    if (await exists(path.join(above, TASK_FILE))) {
      throw new EnvwrightError(
        "inside-a-task",
        `${folder} would lie inside the task ${above}.`,
        "Choose a folder outside that task.",
      );
    }
  }
}

/** Writes files by their path in a task, and gives scripts their run bit. */
export async function writeTaskFiles(folder: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    await writeAtomic(path.join(folder, name), text);
    if (name.endsWith(".sh")) await chmod(path.join(folder, name), 0o755);
  }
}

/** Replaces the text of a user's file, and keeps its encoding, its line ends and any link to it. */
export function rewriteFile(file: string, text: string): Promise<void> {
  return rewriteFiles([{ file, text }]);
}

/** As `rewriteFile`. All are written before any is replaced, so a full disk changes none. */
export async function rewriteFiles(edits: { file: string; text: string }[]): Promise<void> {
  const drafts = new Map<string, string>();
  try {
    for (const { file, text } of edits) {
      const real = await realpath(file);
      const draft = hiddenSibling(real);
      drafts.set(draft, real);
      const { mode } = await stat(real);
      await writeFile(draft, encodeLike(await readFile(real), text), { mode });
    }
    for (const [draft, real] of drafts) await rename(draft, real);
  } finally {
    for (const draft of drafts.keys()) await rm(draft, { force: true });
  }
}

/** The text of a solve.sh that repeats what was typed in a terminal. */
export function oracleScript(commands: string[]): string {
  const lines = commands
    .map((command) => command.replace(/\r\n?/g, "\n").replace(/^\s*\n|\n\s*$/g, ""))
    .filter((command) => !/^\s*(|clear|reset|history|exit|logout)\s*$/.test(command));
  // No set -e: the terminal went on after a failed command, and so must the script.
  return ["#!/bin/bash", ...lines, ""].join("\n");
}
