import { sum } from "../../runs/rates/statistics";
import { groupBy } from "../../util/group";
import { plural } from "../../util/text";
import { ACTIONS, type ActionScore, type Frontier, TIE } from "../actions";
import { whyThisEdit } from "../components/wording";
import { skillChanges, skillsUnder } from "../skills";
import { type Candidate, type Problem, Tally } from "../solver/problem";
import type { SolveOptions } from "../solver/select";
import type { Solve } from "../solver/solver";
import { isPinned, targetsOf } from "./formulate";
import type { Choice, Coverage, Plan, PlannedTask, PlanRequest } from "./plan";

export function describeCoverage(
  problem: Problem,
  picks: Candidate[],
  request: PlanRequest,
): Coverage[] {
  const tally = new Tally(problem, picks);
  const providers = problem.targets.map(() => new Set<number>());
  for (const { task, required, optional } of problem.candidates) {
    for (const index of [...required, ...optional]) providers[index]?.add(task);
  }
  return [...targetsOf(request)].map(([skill, target], index) => {
    const { required, added, slack } = tally.use(index);
    const available = providers[index]?.size ?? 0;
    return { skill, target, covered: required + added, slack, available };
  });
}

/** The picks as choices. Optional skills go to the first picks that can take them. */
export function describeChoices(
  { tasks, frontier }: Pick<Plan, "tasks" | "frontier">,
  problem: Problem,
  picks: Candidate[],
  request: PlanRequest,
): Choice[] {
  const tally = new Tally(problem, picks);
  const wanted = new Map(
    [...targetsOf(request).keys()].map((skill, index) => [skill, tally.use(index).added]),
  );
  const take = (skill: string): boolean => {
    const left = wanted.get(skill) ?? 0;
    if (left) wanted.set(skill, left - 1);
    return left > 0;
  };
  return picks.flatMap(({ task: index, action }): Choice | [] => {
    const task = tasks[index];
    const scored = task?.scores.find((each) => each.action === action);
    if (!task?.measured || !scored) return [];
    const { required, optional } = skillsUnder(action, task.skills);
    const has = [...required, ...optional.filter(take)];
    const covers = has.filter((skill) => wanted.has(skill));
    const hasPin = isPinned(task, request);
    const why = hasPin ? "It is pinned." : whyItWon(task, scored, frontier, covers);
    return {
      task: task.task,
      path: task.path,
      action,
      ...ACTIONS[action],
      measured: task.measured.rate,
      predicted: scored.predicted,
      score: scored.score,
      components: task.edit?.strengths,
      why: task.edit ? whyThisEdit(task.edit, hasPin) : why,
      skills: skillChanges(task.skills, has),
      tokens: task.tokens,
    };
  });
}

function whyItWon(
  task: PlannedTask,
  won: ActionScore,
  frontier: Frontier,
  covers: string[],
): string {
  const rivals = task.scores.filter(({ action, allowed }) => allowed && action !== won.action);
  const [rival] = rivals;
  const coverage = covers.length ? ` It counts toward ${covers.join(", ")}.` : "";
  if (!rival) return `It is the only action allowed.${coverage}`;
  if (rival.score > won.score + TIE) {
    return `${rival.action} scores higher (${rival.score.toFixed(3)}), but helps coverage less.${coverage}`;
  }
  const among = rivals.length < task.scores.length - 1 ? " of the actions allowed" : "";
  const next =
    rival.score < won.score - TIE
      ? `${rival.action} is next, at ${rival.predicted.toFixed(2)}`
      : `${rival.action} ties with it`;
  return `Its predicted ${won.predicted.toFixed(2)} is the nearest${among} to the target ${frontier.target}; ${next}.${coverage}`;
}

function leastTokens({ candidates, pinned, count, orFewer }: Problem): number {
  const costs = [...groupBy(candidates, ({ task }) => task)]
    .map(([task, [{ tokens }]]) => ({ isPinned: pinned.includes(task), tokens }))
    .sort((a, b) => Number(b.isPinned) - Number(a.isPinned) || a.tokens - b.tokens);
  return sum(costs.slice(0, orFewer ? pinned.length : count).map(({ tokens }) => tokens));
}

/** Names the budget, or the targets that the plan which comes closest still misses. */
export async function explainInfeasible(
  problem: Problem,
  request: PlanRequest,
  solve: Solve,
  options: SolveOptions,
): Promise<Plan["problem"]> {
  const { tokenBudget = Infinity, maxSlack = Infinity } = problem;
  const least = leastTokens(problem);
  if (least > tokenBudget) {
    return {
      message: `No plan is feasible: the cheapest needs about ${least} tokens, and the budget is ${tokenBudget}.`,
      remedy: "Raise the budget, lower the count, or remove a pin.",
      unmet: [],
    };
  }
  const coverageOnly: Problem = {
    ...problem,
    candidates: problem.candidates.map((candidate) => ({ ...candidate, score: 0 })),
    targets: problem.targets.map((target) => Math.max(0, Math.ceil(target - maxSlack - TIE))),
    maxSlack: undefined,
  };
  const { picks } = await solve(coverageOnly, options);
  const unmet = describeCoverage(problem, picks, request).filter(
    ({ slack }) => slack > maxSlack + TIE,
  );
  const reasons = unmet.map(({ skill, target, covered, available }) => {
    const limit =
      available < target - maxSlack
        ? `${plural(available, "eligible task")} can give it`
        : `the closest plan of ${plural(picks.length, "task")} reaches ${covered}`;
    return `${skill} needs ${target}, but ${limit}`;
  });
  return {
    message: `No plan is feasible: ${reasons.join("; ")}.`,
    remedy: "Lower those targets, raise the count, or allow more slack.",
    unmet: unmet.map(({ skill }) => skill),
  };
}
