// What a person has decided about a task. It holds for the content that they saw, and no other.
import { rm } from "node:fs/promises";
import * as z from "zod";
import { requireTaskFolder } from "../task/task";
import { contentHash } from "../verify/results/store";
import { workspaceIsTask } from "../verify/results/waivers";
import { EnvwrightError } from "../errors/errors";
import { readJson, unlessMissing, writeJson } from "../files/files";
import { reviewFile } from "../workspace/review-file";
import type { Workspace } from "../workspace/workspace";
import { signNow } from "./reviewer";

export const DECISIONS = ["approved", "rejected", "needs-fix"] as const;

export type DecisionKind = (typeof DECISIONS)[number];

const decisionSchema = z.object({
  version: z.literal(1),
  decision: z.enum(DECISIONS),
  hash: z.string(),
  note: z.string().optional(),
  by: z.string(),
  at: z.string(),
});

export interface Decision extends z.infer<typeof decisionSchema> {
  /** The task has changed since, so it waits for review again. */
  isReopened: boolean;
}

/** Give `knownHash` to save reading the task's files. */
export async function readDecision(
  workspace: Workspace,
  folder: string,
  knownHash?: string,
): Promise<Decision | undefined> {
  const stored = await unlessMissing(
    readJson(reviewFile(workspace, folder, "decision"), decisionSchema),
  );
  if (!stored || (await workspaceIsTask(workspace))) return undefined;
  return { ...stored, isReopened: stored.hash !== (knownHash ?? (await contentHash(folder))) };
}

/** The decision that holds for the task as it is now. */
export function standingDecision(decision: Decision | undefined): DecisionKind | undefined {
  return decision?.isReopened ? undefined : decision?.decision;
}

export async function decide(
  workspace: Workspace,
  folders: string[],
  decision: DecisionKind,
  note?: string,
): Promise<void> {
  await requireRoomForReviews(workspace);
  for (const folder of folders) await requireTaskFolder(folder);
  const common = {
    version: 1,
    decision,
    note: note?.trim() || undefined,
    ...(await signNow(workspace)),
  };
  for (const folder of folders) {
    await writeJson(reviewFile(workspace, folder, "decision"), {
      ...common,
      hash: await contentHash(folder),
    });
  }
}

/** Takes decisions back. */
export async function reopen(workspace: Workspace, folders: string[]): Promise<void> {
  await requireRoomForReviews(workspace);
  for (const folder of folders)
    await rm(reviewFile(workspace, folder, "decision"), { force: true });
}

export async function requireRoomForReviews(workspace: Workspace): Promise<void> {
  if (!(await workspaceIsTask(workspace))) return;
  throw new EnvwrightError(
    "workspace-is-task",
    "Reviews are kept outside the task, and this workspace is the task's own folder.",
    "Work from a folder above it.",
  );
}
