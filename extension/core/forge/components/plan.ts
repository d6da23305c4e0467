// Gives each task of a plan the one edit that is best for it, in place of the six actions.
import { setImmediate } from "node:timers/promises";
import { EnvwrightError } from "../../errors/errors";
import { USUAL_PROBES } from "../../propose/measure/probe";
import { sum } from "../../runs/rates/statistics";
import { type ActionName, type Frontier, scoreOf } from "../actions";
import { isNamed } from "../plan/formulate";
import type { PlannedTask, PlanRequest, Seed } from "../plan/plan";
import {
  type Component,
  COMPONENTS,
  type Effects,
  logit,
  NEED_TESTS,
  netEffect,
  PAPER_EFFECTS,
  partsIn,
  sigmoid,
  smoothed,
  type Strengths,
} from "./components";
import { LOWEST_COSTS } from "./costs";
import { BAND, type EditProblem, type Selected, selectEdit } from "./select";

/** A net effect below this, in log-odds, counts as none. */
const LEAST_EFFECT = 0.05;
/** The log-odds of 0 and of 1 are infinite. */
const TARGET_MARGIN = 0.01;

/** The action that an edit amounts to. It names the child, and says which skills it may gain or lose. */
export function actionOf(strengths: Strengths, effects: Effects): ActionName {
  const net = netEffect(strengths, effects);
  const projection = net > LEAST_EFFECT ? "increase" : net < -LEAST_EFFECT ? "reduce" : "diversify";
  const isDeep = partsIn(strengths).every((part) => part === "instruction" || part === "tests");
  return `${projection}-${isDeep ? "depth" : "breadth"}`;
}

/** The parts that may be edited, and those that must be. A pin outweighs a ban. */
function partsFor(seed: Seed, request: PlanRequest): Pick<EditProblem, "costs" | "pinned"> {
  const has = seed.costs ?? LOWEST_COSTS;
  const namedIn = (rules: PlanRequest["bans"] = []): Component[] =>
    COMPONENTS.filter((part) =>
      rules.some(
        ({ task, component }) => component === part && (task === undefined || isNamed(seed, task)),
      ),
    );
  const [pinned, banned] = [namedIn(request.pins), namedIn(request.bans)];
  const lacking = pinned.find((part) => has[part] === undefined);
  if (lacking) {
    const message = `${seed.task} has no ${lacking} to edit.`;
    throw new EnvwrightError("bad-pin", message, "Remove the pin.");
  }
  if (pinned.some((part) => NEED_TESTS.includes(part))) pinned.push("tests");
  const free = partsIn(has).filter((part) => pinned.includes(part) || !banned.includes(part));
  return { costs: Object.fromEntries(free.map((part) => [part, has[part]])), pinned };
}

export async function withEdits(
  tasks: PlannedTask[],
  frontier: Frontier,
  request: PlanRequest,
  signal: AbortSignal,
): Promise<PlannedTask[]> {
  const { effects = PAPER_EFFECTS } = frontier;
  const aim = logit(Math.min(1 - TARGET_MARGIN, Math.max(TARGET_MARGIN, frontier.target)));
  // Rates of a few rollouts take few values, so most tasks share their problem with others.
  const solved = new Map<string, Selected | undefined>();
  const solve = async (problem: EditProblem): Promise<Selected | undefined> => {
    const key = JSON.stringify(problem);
    if (!solved.has(key)) {
      await setImmediate(undefined, { signal });
      solved.set(key, await selectEdit(problem, request.solver));
    }
    return solved.get(key);
  };
  const withEdit = async (task: PlannedTask): Promise<PlannedTask> => {
    if (!task.measured) return task;
    const { rate, trials = USUAL_PROBES } = task.measured;
    const start = smoothed({ rate, trials });
    const problem = { excess: logit(start) - aim, effects, ...partsFor(task, request) };
    const selected = await solve(problem);
    if (!selected) {
      const message = "The parts that are not banned allow no edit.";
      if (problem.pinned.length) {
        const remedy = "Pin the instruction or the data too, or remove the pin.";
        throw new EnvwrightError("bad-pin", `${task.task} cannot be pinned. ${message}`, remedy);
      }
      return { ...task, scores: [], excluded: task.excluded ?? { kind: "banned", message } };
    }
    const reach = sum(partsIn(problem.costs).map((part) => effects[part]));
    const rewrites = Math.max(1, Math.ceil((Math.abs(problem.excess) - BAND) / reach));
    const predicted = sigmoid(logit(start) - netEffect(selected.strengths, effects));
    const action = actionOf(selected.strengths, effects);
    const allowed = task.scores.some((each) => each.allowed);
    return {
      ...task,
      scores: [{ action, predicted, score: scoreOf(predicted, frontier), allowed }],
      edit: { ...selected, smoothed: start, reach, rewrites },
    };
  };
  const planned: PlannedTask[] = [];
  for (const task of tasks) planned.push(await withEdit(task));
  return planned;
}
