import { readdir } from "node:fs/promises";
import { unlessMissing } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import { sharedJournalsOf } from "./folders";
import { finishInterrupted } from "./replace";

/** Completes or rolls back each acceptance and each undoing that was interrupted. */
export async function recoverReplacements(workspace: Workspace): Promise<void> {
  await finishInterrupted(workspace);
  const names = (await unlessMissing(readdir(sharedJournalsOf(workspace)))) ?? [];
  const ids = names.flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
  if (ids.length) await (await import("./together")).resumeTogether(workspace, ids);
}
