import { execFile } from "node:child_process";
import { userInfo } from "node:os";
import { promisify } from "node:util";
import type { Workspace } from "../../workspace/workspace";
import type { ProposalEvent } from "./proposal";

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

export async function eventNow<A extends ProposalEvent["action"]>(
  workspace: Workspace,
  action: A,
  text?: string,
): Promise<ProposalEvent & { action: A }> {
  const by = await whoIsHere(workspace);
  return { action, by, at: new Date().toISOString(), text: text?.trim() || undefined };
}
