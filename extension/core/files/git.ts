import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** What git prints. It rejects with git's own words if git fails. */
export async function git(
  folder: string,
  args: string[],
  options: { signal?: AbortSignal; timeout?: number } = {},
): Promise<string> {
  const run = promisify(execFile)("git", args, { cwd: folder, maxBuffer: Infinity, ...options });
  return (await run).stdout;
}
