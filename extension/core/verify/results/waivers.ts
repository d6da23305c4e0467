import * as z from "zod";
import { TASK_FILE } from "../../task/config";
import { exists, readJson, unlessMissing } from "../../files/files";
import { reviewFile } from "../../workspace/review-file";
import type { Workspace } from "../../workspace/workspace";
import type { Leniency } from "./verdict";

const waiverSchema = z.object({
  /** Of the finding. */
  id: z.string(),
  /** Of the task's content. After an edit the waiver no longer holds. */
  hash: z.string(),
  rule: z.string(),
  message: z.string(),
  reason: z.string(),
  by: z.string(),
  at: z.string(),
});

export type Waiver = z.infer<typeof waiverSchema>;

const waiversFileSchema = z.object({
  version: z.literal(1),
  waivers: z.array(waiverSchema),
});

/** Then its settings, reviews and cache are the bundle's own, and a bundle cannot excuse itself. */
export function workspaceIsTask(workspace: Workspace): Promise<boolean> {
  return exists(workspace.resolve(TASK_FILE));
}

/** All that were given for a path, whatever content they were for. */
export async function readWaivers(workspace: Workspace, folder: string): Promise<Waiver[]> {
  const file = reviewFile(workspace, folder, "waivers");
  return (await unlessMissing(readJson(file, waiversFileSchema)))?.waivers ?? [];
}

export async function leniencyFor(
  workspace: Workspace,
  folder: string,
  hash: string,
): Promise<Leniency> {
  if (await workspaceIsTask(workspace)) return { levels: {}, waivers: [] };
  const waivers = await readWaivers(workspace, folder);
  return { levels: workspace.settings.rules, waivers: waivers.filter((one) => one.hash === hash) };
}
