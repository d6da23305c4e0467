import { isSound } from "../../propose/funnel";
import type { Proposal } from "../../review/proposals/proposal";
import type { Workspace } from "../../workspace/workspace";
import { forgeDetailsOf } from "../details";
import { type Order, ordersOf } from "../orders";
import { isNamed, targetsOf } from "../plan/formulate";
import type { PlanInput, PlanRequest, Seed } from "../plan/plan";
import { solvePlan } from "../plan/solve-plan";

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
  const [tried, failed] = [
    parentsOf(children),
    parentsOf(children.filter((child) => !isSound(child))),
  ];
  for (const closed of request.count ? [tried, failed] : [tried]) {
    const seeds = input.seeds.filter(({ path }) => !closed.has(path ?? ""));
    const remainder = remainderOf(request, seeds, ready);
    const plan = await solvePlan({ ...input, seeds }, remainder, signal);
    const orders = ordersOf(workspace, plan, remainder);
    if (orders.length) return orders;
  }
  return [];
}
