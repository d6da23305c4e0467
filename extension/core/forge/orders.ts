import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import type { ForgeDetails } from "./details";
import { isBanned } from "./plan/formulate";
import type { Plan, PlanInput, PlanRequest } from "./plan/plan";
import { gatherSeeds, type SeedSources } from "./plan/seeds";
import { requireChoices, solvePlan } from "./plan/solve-plan";
import { skillsUnder } from "./skills";

/** One child to write. */
export interface Order {
  /** Of the parent. */
  folder: string;
  details: ForgeDetails;
  reasons: string[];
}

/**
 * The plan's choices. Where the request names the action, tasks with no current rate follow, as far
 * as the count allows: the action needs no rate, and nothing is predicted for them.
 */
export function ordersOf(workspace: Workspace, plan: Plan, request: PlanRequest): Order[] {
  const policy = plan.policy?.name;
  const source = policy ? ` with ${policy}` : " by the rates file";
  const planned = plan.choices.map(({ task, path, action, skills, measured, predicted, why }) => ({
    folder: workspace.resolve(path ?? task),
    details: { action, skills, measured, predicted, policy },
    reasons: [
      `The parent's pass rate is ${measured.toFixed(2)}${source}. ${action} is predicted to give ${predicted.toFixed(2)}.`,
      why,
    ],
  }));
  const { action, count = Infinity } = request;
  if (!action) return planned;
  const unplanned = plan.tasks
    .filter(({ excluded }) => excluded?.kind === "unprobed" || excluded?.kind === "stale")
    .filter((seed) => !isBanned(seed, action, request))
    .map(({ task, path, skills }): Order => {
      const own = skills.map(({ skill }) => skill);
      const keep = skillsUnder(action, skills).required;
      const drop = own.filter((skill) => !keep.includes(skill));
      return {
        folder: workspace.resolve(path ?? task),
        details: { action, skills: { keep, add: [], drop }, policy },
        reasons: [
          `${action} was asked for. The parent has no current pass rate, so none is predicted.`,
        ],
      };
    });
  return [...planned, ...unplanned].slice(0, count);
}

/** The first plan of a request. Throws the reason where it gives no order. */
export async function planOrders(
  workspace: Workspace,
  request: SeedSources & { plan: PlanRequest },
  operation: Operation,
): Promise<{ input: PlanInput; orders: Order[] }> {
  const input = await gatherSeeds(workspace, request, operation);
  const plan = await solvePlan(input, request.plan, operation.signal);
  const orders = ordersOf(workspace, plan, request.plan);
  if (!orders.length || plan.problem) requireChoices(plan);
  return { input, orders };
}
