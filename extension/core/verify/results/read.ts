import { exists } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import { contentHash, lastVerifiedHash, readRecord } from "./store";
import { judgeReports, type Verification } from "./verdict";
import { leniencyFor } from "./waivers";

/**
 * What is known of a task, with no engine: the result for its content, else the last one for its
 * path, marked stale. Give `knownHash` to save reading the task's files.
 */
export async function readVerification(
  workspace: Workspace,
  folder: string,
  knownHash?: string,
): Promise<Verification | undefined> {
  if (!(await exists(workspace.stateFolder("verifications")))) return undefined;
  const hash = knownHash ?? (await contentHash(folder));
  let record = await readRecord(workspace, hash);
  if (!record) {
    const earlier = await lastVerifiedHash(workspace, folder);
    record = earlier === undefined ? undefined : await readRecord(workspace, earlier);
  }
  if (!record) return undefined;
  return {
    path: workspace.relative(folder),
    hash: record.hash,
    isStale: record.hash !== hash,
    checkedAt: record.checkedAt,
    image: record.image,
    ...judgeReports(record.reports, await leniencyFor(workspace, folder, record.hash)),
  };
}
