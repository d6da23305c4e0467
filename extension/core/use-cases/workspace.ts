// Opening a workspace, which first finishes a task's replacement that a kill interrupted.
import { recoverReplacements } from "../review/proposals/recover";
import { Workspace } from "../workspace/workspace";

export { Workspace };

async function recovered(workspace: Workspace): Promise<Workspace> {
  await recoverReplacements(workspace);
  return workspace;
}

export async function findWorkspace(cwd: string): Promise<Workspace> {
  return recovered(await Workspace.find(cwd));
}

export async function openWorkspace(root: string, isTrusted: boolean): Promise<Workspace> {
  const workspace = await Workspace.open(root);
  return isTrusted ? recovered(workspace) : workspace.untrusted();
}
