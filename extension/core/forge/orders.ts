import * as z from "zod";
import { EnvwrightError } from "../errors/errors";
import { isSound } from "../propose/funnel";
import type { Proposal } from "../review/proposals/proposal";
import type { Operation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { detailsSchema, type ForgeDetails, forgeDetailsOf } from "./details";
import { isBanned, isNamed, targetsOf } from "./plan/formulate";
import type { Plan, PlanInput, PlanRequest, Seed } from "./plan/plan";
import { gatherSeeds, type SeedSources } from "./plan/seeds";
import { requireChoices, solvePlan } from "./plan/solve-plan";
import { skillChanges, skillsUnder } from "./skills";

/** One child to write. */
export interface Order {
  /** Of the parent. */
  folder: string;
  details: ForgeDetails;
  reasons: string[];
}

/** What it takes of a plan's choices to run them. */
export const seenPlanSchema = z.array(
  detailsSchema.pick({ action: true, components: true, skills: true }).extend({
    task: z.string(),
    path: z.string().optional(),
    measured: z.number(),
    predicted: z.number(),
    why: z.string(),
  }),
);
export type SeenPlan = z.infer<typeof seenPlanSchema>;

function ordersFor(workspace: Workspace, choices: SeenPlan, policy?: string): Order[] {
  const source = policy ? ` with ${policy}` : " by the rates file";
  return choices.map(({ task, path, action, components, skills, measured, predicted, why }) => ({
    folder: workspace.resolve(path ?? task),
    details: { action, components, skills, measured, predicted, policy },
    reasons: [
      `The parent's pass rate is ${measured.toFixed(2)}${source}. ${components ? "The edit" : action} is predicted to give ${predicted.toFixed(2)}.`,
      why,
    ],
  }));
}

/**
 * The plan's choices. Where the request names the action, tasks with no current rate follow, as far
 * as the count allows: the action needs no rate, and nothing is predicted for them.
 */
function ordersOf(workspace: Workspace, plan: Plan, request: PlanRequest): Order[] {
  const policy = plan.policy?.name;
  const planned = ordersFor(workspace, plan.choices, policy);
  const { action, count = Infinity } = request;
  if (!action) return planned;
  const unplanned = plan.tasks
    .filter(({ excluded }) => excluded?.kind === "unprobed" || excluded?.kind === "stale")
    .filter((seed) => !isBanned(seed, action, request))
    .map(({ task, path, skills: tags }): Order => {
      const skills = skillChanges(tags, skillsUnder(action, tags).required);
      const why = `${action} was asked for. The parent has no current pass rate, so none is predicted.`;
      const folder = workspace.resolve(path ?? task);
      return { folder, details: { action, skills, policy }, reasons: [why] };
    });
  return [...planned, ...unplanned].slice(0, count);
}

/** The first plan of a request. Throws the reason where it gives no order. */
export async function planOrders(
  workspace: Workspace,
  request: SeedSources & { plan: PlanRequest; seen?: SeenPlan },
  operation: Operation,
): Promise<{ input: PlanInput; orders: Order[] }> {
  const input = await gatherSeeds(workspace, request, operation);
  if (request.seen) {
    const gone = request.seen.find(({ path }) => !input.seeds.some((seed) => seed.path === path));
    if (!gone) return { input, orders: ordersFor(workspace, request.seen, input.policy?.name) };
    const message = `${gone.task} is in the plan, but no longer in the workspace.`;
    throw new EnvwrightError("unknown-task", message, "Plan again.");
  }
  const plan = await solvePlan(input, request.plan, operation.signal);
  const orders = ordersOf(workspace, plan, request.plan);
  if (!orders.length || plan.problem) requireChoices(plan);
  return { input, orders };
}

/** What is left of a request once some of its children are ready. */
function remainderOf(request: PlanRequest, seeds: Seed[], ready: Proposal[]): PlanRequest {
  const skills = ready.flatMap((child) => {
    const { keep = [], add = [] } = forgeDetailsOf(child)?.skills ?? {};
    return [...keep, ...add];
  });
  const cover = [...targetsOf(request)].map(([skill, target]): [string, number] => [
    skill,
    Math.max(0, target - skills.filter((each) => each === skill).length),
  ]);
  const applies = ({ task }: { task?: string }): boolean =>
    task === undefined || seeds.some((seed) => isNamed(seed, task));
  const count = request.count && request.count - ready.length;
  return {
    ...request,
    count,
    cover: Object.fromEntries(cover),
    // A replacement that misses a target is better than none.
    maxSlack: undefined,
    pins: request.pins?.filter(applies).slice(0, count),
    bans: request.bans?.filter(applies),
  };
}

/**
 * Plans again for the children that a batch still lacks. Tasks that were not tried come first. With
 * a count, a task whose children all came out ready may then give another.
 */
export async function nextOrders(
  workspace: Workspace,
  input: PlanInput,
  request: PlanRequest,
  children: Proposal[],
  signal: AbortSignal,
): Promise<Order[]> {
  const ready = children.filter(isSound);
  if (ready.length >= (request.count ?? Infinity)) return [];
  const parentsOf = (some: Proposal[]): Set<string> =>
    new Set(some.map(({ parentFolder }) => workspace.relative(parentFolder)));
  const tried = parentsOf(children);
  const failed = parentsOf(children.filter((child) => !isSound(child)));
  for (const closed of request.count ? [tried, failed] : [tried]) {
    const seeds = input.seeds.filter(({ path }) => !closed.has(path ?? ""));
    const remainder = remainderOf(request, seeds, ready);
    const plan = await solvePlan({ ...input, seeds }, remainder, signal);
    const orders = ordersOf(workspace, plan, remainder);
    if (orders.length) return orders;
  }
  return [];
}
