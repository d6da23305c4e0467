import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import { promisify } from "node:util";
import type { Workspace } from "../workspace/workspace";

export interface Signature {
  by: string;
  at: string;
}

/** The name that git would put on a commit, else the login name. */
async function whoIsHere({ root }: Workspace): Promise<string> {
  const asked = promisify(execFile)("git", ["config", "user.name"], { cwd: root, timeout: 5000 });
  const name = await asked.then(
    ({ stdout }) => stdout.trim(),
    () => "",
  );
  try {
    return name || userInfo().username;
  } catch {
    return "unknown";
  }
}

export async function signNow(workspace: Workspace): Promise<Signature> {
  return { by: await whoIsHere(workspace), at: new Date().toISOString() };
}
