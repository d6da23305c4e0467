import path from "node:path";
import { HARNESSES_FOLDER, writeAll } from "../harness/authoring/write";
import { HarnessDraft } from "../harness/authoring/draft";
import type { Task } from "../task/task";
import { hashText } from "../files/tree";
import type { Workspace } from "../workspace/workspace";
import { rigJournals } from "./journal";
import type { Design } from "./record";

export function targetFolder(workspace: Workspace, task: Task): string {
  return path.join(workspace.root, HARNESSES_FOLDER, `${task.name}-rigged`);
}

/**
 * Writes a design as a harness among the Rigger's drafts, and gives its folder. Its paths lead to
 * their tasks from `placedAt`, which by default is that folder.
 */
export async function writeCandidate(
  workspace: Workspace,
  task: Task,
  { title, pieces }: Design,
  placedAt?: string,
): Promise<string> {
  const id = hashText(JSON.stringify([task.folder, title, pieces, placedAt])).slice(0, 12);
  const drafts = rigJournals(workspace).folder;
  const folder = path.join(drafts, id, path.basename(targetFolder(workspace, task)));
  const draft = HarnessDraft.forTask(workspace, placedAt ?? folder, task.folder, title);
  for (const piece of pieces) draft.add(piece);
  await writeAll(folder, await draft.files());
  return folder;
}
