import path from "node:path";
import { childName, copyForChild, stampChild } from "../propose/rewrite/child";
import { loadParent, proposeChild } from "../propose/rewrite/propose";
import { withScratch } from "../propose/rewrite/rewrite";
import type { Proposal } from "../review/proposals/proposal";
import { loadTask } from "../task/task";
import type { Workspace } from "../workspace/workspace";
import { briefOf } from "./brief";
import { FORGE } from "./details";
import type { Order } from "./orders";

/** A draft proposal: a copy of the parent to edit, with the brief among its reasons. */
export async function openDraft(
  workspace: Workspace,
  { folder, details, reasons }: Order,
): Promise<Proposal> {
  const parent = await loadParent(folder);
  const origin = { proposer: FORGE, change: details.action };
  const name = childName(parent.task, details.action);
  return withScratch(async (scratch) => {
    const draft = path.join(scratch, name);
    await copyForChild(parent.task, draft);
    await stampChild(draft, parent.task, { ...origin, author: "person", name });
    return proposeChild(workspace, {
      ...origin,
      parent,
      candidate: { task: await loadTask(draft) },
      reasons: [...reasons, ...briefOf(details, parent.task)],
      details,
      author: { kind: "person" },
      tokens: 0,
      attempts: [],
    });
  });
}
