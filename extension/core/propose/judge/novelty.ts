import path from "node:path";
import pLimit from "p-limit";
import type { Objection } from "../../review/proposals/proposal";
import { listProposals } from "../../review/proposals/store";
import { fingerprintOf, NEAR_DUPLICATE, similarity } from "../../review/similarity";
import { listTasks } from "../../task/listing";
import { loadTask, type Task } from "../../task/task";
import type { Workspace } from "../../workspace/workspace";

export interface Newcomer {
  parent: Task;
  child: Task;
  /** The proposal that the child is, or replaces. */
  proposal?: string;
  /** The change is meant to give a new instance, and not to build on the parent. */
  mustLeaveParent?: boolean;
}

/** Every task, and every ready child but `proposal` and those that build on it. */
async function rivalsOf(
  workspace: Workspace,
  proposal?: string,
): Promise<{ folder: string; name: string }[]> {
  const own = new Set(proposal ? [proposal] : []);
  const waiting = [];
  for (const { id, parent, status, folder, target } of (await listProposals(workspace)).proposals) {
    if (own.has(id) || own.has(parent.proposal ?? "")) own.add(id);
    else if (status === "ready") waiting.push({ folder, name: path.basename(target) });
  }
  return [...(await listTasks(workspace.root)), ...waiting];
}

/** Children resemble their parent and each other, so only a task that is closer than the parent counts. */
export async function nearCopyObjections(
  workspace: Workspace,
  { parent, child, proposal, mustLeaveParent }: Newcomer,
  signal: AbortSignal,
): Promise<Objection[]> {
  const fingerprint = await fingerprintOf(child);
  const toParent = similarity(fingerprint, await fingerprintOf(parent));
  const others = await pLimit(8).map(await rivalsOf(workspace, proposal), async (rival) => {
    signal.throwIfAborted();
    // A harness, or a task that cannot be read, is nothing to copy.
    const print = await loadTask(rival.folder).then(fingerprintOf, () => undefined);
    return { name: rival.name, share: print ? similarity(fingerprint, print) : 0 };
  });
  const copied = [
    ...(mustLeaveParent ? [{ name: `its parent ${parent.name}`, share: toParent }] : []),
    ...others.filter(({ share }) => share > toParent),
  ]
    .filter(({ share }) => share >= NEAR_DUPLICATE)
    .sort((a, b) => b.share - a.share);
  return copied.slice(0, 1).map(({ name, share }) => ({
    code: "near-copy",
    message: `The child is a near copy of ${name}: ${Math.round(100 * share)}% of their wording is the same.`,
  }));
}
