import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { childName, copySeed, stampChild } from "../propose/rewrite/child";
import { loadParent, proposeChild } from "../propose/rewrite/propose";
import type { Proposal } from "../review/proposals/proposal";
import { loadTask } from "../task/task";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { briefOf } from "./brief";
import { FORGE } from "./details";
import { type Order, ordersOf } from "./orders";
import type { PlanRequest } from "./plan/plan";
import { gatherSeeds, type SeedSources } from "./plan/seeds";
import { requireChoices, solvePlan } from "./plan/solve-plan";

/** For each task of the plan, a draft proposal: a copy to edit, with the brief among its reasons. */
export async function writeMyself(
  workspace: Workspace,
  request: SeedSources & { plan: PlanRequest },
  operation: Operation,
): Promise<Proposal[]> {
  const input = await gatherSeeds(workspace, request, operation);
  const plan = await solvePlan(input, request.plan, operation.signal);
  const orders = ordersOf(workspace, plan, request.plan);
  if (!orders.length || plan.problem) requireChoices(plan);
  const proposals: Proposal[] = [];
  for (const order of orders) {
    operation.signal.throwIfAborted();
    proposals.push(await openDraft(workspace, order));
  }
  return proposals;
}

async function openDraft(
  workspace: Workspace,
  { folder, details, reasons }: Order,
): Promise<Proposal> {
  const parent = await loadParent(folder);
  const { action } = details;
  const name = childName(parent.task, action);
  const scratch = await mkdtemp(path.join(tmpdir(), "envwright-draft-"));
  try {
    const draft = path.join(scratch, name);
    await copySeed(parent.task, draft);
    await stampChild(draft, parent.task, {
      proposer: FORGE,
      change: action,
      author: "person",
      name,
    });
    return await proposeChild(workspace, {
      proposer: FORGE,
      parent,
      change: action,
      candidate: { task: await loadTask(draft) },
      reasons: [...reasons, ...briefOf(details)],
      details,
      author: { kind: "person" },
      tokens: 0,
      attempts: [],
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
