// Planning rewrites from pass rates, having them written, and measuring where they landed.
import path from "node:path";
import { forge, type ForgeResult, resumeForge, type ResumeRequest } from "../forge/batch/run";
import { openDraft } from "../forge/manual";
import { planOrders, type SeenPlan } from "../forge/orders";
import type { Plan, PlanRequest } from "../forge/plan/plan";
import { type ProbeRequest, probeUnsure } from "../forge/plan/probe-unsure";
import type { Settled } from "../forge/plan/settle";
import { gatherSeeds, type SeedSources } from "../forge/plan/seeds";
import { requireChoices, solvePlan } from "../forge/plan/solve-plan";
import type { Watcher } from "../propose/run";
import { acceptClean } from "../review/proposals/accept-clean";
import type { Proposal } from "../review/proposals/proposal";
import type { ProposerContext } from "../review/proposals/validate";
import { resolveTasks } from "../task/discover";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";

export { ACTION_NAMES, ACTIONS, MASK_NAMES } from "../forge/actions";
export { COMPONENTS } from "../forge/components/components";
export { formatStrengths } from "../forge/components/wording";
export { seenPlanSchema } from "../forge/orders";
export { probeChildren } from "../forge/measure/probe";
export { METHODS, planRequestSchema } from "../forge/plan/plan";
export { defaultPolicyOf } from "../forge/plan/seeds";
export { ROUND_TRIALS } from "../forge/plan/settle";
export { SOLVERS } from "../forge/solver/problem";
export { USUAL_PROBES } from "../propose/measure/probe";
export { policyNameOf } from "../runs/rates/choose-policy";

/** Paths are absolute, or as the user typed them. */
export interface PlanSources extends Omit<SeedSources, "folders"> {
  paths: string[];
  plan: PlanRequest;
  /** The choices that a person was shown. They run as they are, whatever a new plan would say. */
  seen?: SeenPlan;
}

export interface Accepting extends Watcher {
  /** Accept each child that is ready and has no caution, unread. */
  accept?: boolean;
}

async function locate(
  workspace: Workspace,
  { paths, ratesFile: typed, plan, ...rest }: PlanSources,
): Promise<SeedSources & Pick<PlanSources, "plan" | "seen">> {
  const ratesFile =
    typed && (path.isAbsolute(typed) ? typed : workspace.relative(workspace.locate(typed)));
  const folders = await resolveTasks(workspace, paths);
  // A pin or a ban has a task's name, or its path as it was typed.
  const fromRoot = <Rule extends { task?: string }>(rule: Rule): Rule => {
    const folder = rule.task && workspace.locate(rule.task);
    return folder && folders.includes(folder)
      ? { ...rule, task: workspace.relative(folder) }
      : rule;
  };
  const rules = { pins: plan.pins?.map(fromRoot), bans: plan.bans?.map(fromRoot) };
  return { ...rest, ratesFile, folders, plan: { ...plan, ...rules } };
}

/** Without paths a plan is for the tasks of the rates file, or else for those in the current folder. */
function orHere(request: PlanSources): PlanSources {
  return request.paths.length || request.ratesFile ? request : { ...request, paths: ["."] };
}

export async function planRewrites(
  workspace: Workspace,
  request: PlanSources,
  operation: Operation,
): Promise<Plan> {
  const sources = await locate(workspace, orHere(request));
  const input = await gatherSeeds(workspace, sources, operation);
  const plan = await solvePlan(input, sources.plan, operation.signal);
  if (plan.problem) requireChoices(plan);
  return plan;
}

/** Plans as `planRewrites` does, gives its unsure tasks more rollouts, and plans again. */
export async function probePlan(
  context: ProposerContext,
  { rollouts, onCost, ...request }: PlanSources & Pick<ProbeRequest, "rollouts" | "onCost">,
  operation: Operation,
): Promise<Settled> {
  const sources = await locate(context.runtime.workspace, orHere(request));
  const settled = await probeUnsure(context, { ...sources, rollouts, onCost }, operation);
  if (settled.plan.problem) requireChoices(settled.plan);
  return settled;
}

/** For each task of the plan, a draft for a person to edit. */
export async function openDrafts(
  workspace: Workspace,
  request: PlanSources,
  operation: Operation,
): Promise<Proposal[]> {
  const { orders } = await planOrders(workspace, await locate(workspace, request), operation);
  const proposals: Proposal[] = [];
  for (const order of orders) {
    operation.signal.throwIfAborted();
    proposals.push(await openDraft(workspace, order));
  }
  return proposals;
}

/** Starts a batch, or goes on with one: by default the newest that is unfinished. */
export async function forgeTasks(
  context: ProposerContext,
  request: Accepting & (PlanSources | ResumeRequest),
  operation: Operation,
): Promise<ForgeResult> {
  const { workspace } = context.runtime;
  const result =
    "resume" in request
      ? await resumeForge(context, request, operation)
      : await forge(context, await locate(workspace, request), operation);
  if (request.accept) result.proposals = await acceptClean(workspace, result.proposals);
  return result;
}
