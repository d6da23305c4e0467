import type { Workspace } from "../workspace/workspace";
import type { ForgeDetails } from "./details";
import { isNamed } from "./plan/formulate";
import type { Plan, PlanRequest } from "./plan/plan";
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
  const { action, count = Infinity, bans = [] } = request;
  if (!action) return planned;
  const unplanned = plan.tasks
    .filter(({ excluded }) => excluded?.kind === "unprobed" || excluded?.kind === "stale")
    .filter(
      (seed) =>
        !bans.some(
          (ban) => (ban.action ?? action) === action && (!ban.task || isNamed(seed, ban.task)),
        ),
    )
    .map(({ task, path, skills }): Order => {
      const own = skills.map(({ skill }) => skill);
      const keep = skillsUnder(action, own).required;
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
