import { userInfo } from "node:os";
import { git } from "../files/git";
import type { Workspace } from "../workspace/workspace";

export interface Signature {
  by: string;
  at: string;
}

/** The name that git would put on a commit, else the login name. */
async function whoIsHere({ root }: Workspace): Promise<string> {
  const name = (await git(root, ["config", "user.name"], { timeout: 5000 }).catch(() => "")).trim();
  try {
    return name || userInfo().username;
  } catch {
    return "unknown";
  }
}

export async function signNow(workspace: Workspace): Promise<Signature> {
  return { by: await whoIsHere(workspace), at: new Date().toISOString() };
}
