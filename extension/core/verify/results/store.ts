// Results are kept by content, so that they follow a task that is moved, copied or edited back.
import path from "node:path";
import * as z from "zod";
import { EnvwrightError, toFailure } from "../../errors/errors";
import { exists, readJson, unlessMissing, writeAtomic, writeJson } from "../../files/files";
import type { HashMemo } from "../../task/hash-memo";
import { hashFolder, hashText } from "../../files/tree";
import { cacheFile } from "../../files/user-cache";
import type { Workspace } from "../../workspace/workspace";
import { CHECK_NAMES, checkReportSchema } from "../check";
import { workspaceIsTask } from "./waivers";

const recordSchema = z.object({
  version: z.literal(1),
  hash: z.string(),
  /** Covers the checker's code and settings. */
  checker: z.string(),
  /** The digest of each image that the task builds on. */
  baseImages: z.record(z.string(), z.string()),
  image: z.string().optional(),
  checkedAt: z.string(),
  reports: z.partialRecord(z.enum(CHECK_NAMES), checkReportSchema),
});

export type VerificationRecord = z.infer<typeof recordSchema>;

const pointerSchema = z.object({
  version: z.literal(1),
  path: z.string(),
  hash: z.string().regex(/^\w+$/),
});

function recordFile(workspace: Workspace, hash: string): string {
  return path.join(workspace.stateFolder("verifications"), `${hash}.json`);
}

function pointerFile(workspace: Workspace, folder: string): string {
  const name = `${hashText(workspace.relative(folder)).slice(0, 24)}.json`;
  return path.join(workspace.stateFolder("verifications"), "latest", name);
}

/** A damaged result counts as none: verifying again replaces it. */
async function readIfSound<T>(file: string, schema: z.ZodType<T>): Promise<T | undefined> {
  try {
    return await unlessMissing(readJson(file, schema));
  } catch (error) {
    if (error instanceof EnvwrightError) return undefined;
    throw error;
  }
}

/** A task that is the workspace could ship a result. Only those made on this machine have this file. */
function receiptFile({ hash, checkedAt }: VerificationRecord): string {
  return cacheFile("verdicts", `${hash} ${checkedAt}`);
}

export async function readRecord(
  workspace: Workspace,
  hash: string,
): Promise<VerificationRecord | undefined> {
  const record = await readIfSound(recordFile(workspace, hash), recordSchema);
  if (!record || !(await workspaceIsTask(workspace))) return record;
  return (await exists(receiptFile(record))) ? record : undefined;
}

/** The content that was last verified at this path. */
export async function lastVerifiedHash(
  workspace: Workspace,
  folder: string,
): Promise<string | undefined> {
  return (await readIfSound(pointerFile(workspace, folder), pointerSchema))?.hash;
}

export async function markVerified(
  workspace: Workspace,
  folder: string,
  hash: string,
): Promise<void> {
  if ((await lastVerifiedHash(workspace, folder)) === hash) return;
  const pointer = { version: 1, path: workspace.relative(folder), hash };
  await writeJson(pointerFile(workspace, folder), pointer);
}

export async function writeRecord(workspace: Workspace, record: VerificationRecord): Promise<void> {
  await workspace.ignoreStateInGit();
  // Without a receipt, the task only shows as not verified.
  if (await workspaceIsTask(workspace))
    await writeAtomic(receiptFile(record), "").catch(() => undefined);
  await writeJson(recordFile(workspace, record.hash), record);
}

/** For a folder that cannot even be listed, its fault stands for its content. */
export function contentHash(folder: string, memo?: HashMemo): Promise<string> {
  return (memo?.hashOf(folder) ?? hashFolder(folder)).catch((error: unknown) =>
    hashText(JSON.stringify(toFailure(error))),
  );
}
