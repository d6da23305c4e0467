import { EnvwrightError } from "../../errors/errors";
import { MASK_NAMES, MASKS } from "../actions";
import { byRank, type Problem, type Selection, Tally } from "../solver/problem";
import { withSolver } from "../solver/solver";
import { describeChoices, describeCoverage, explainInfeasible } from "./explain";
import { checkRequest, formulate, isPinned, scoreSeeds, withPinsLifted } from "./formulate";
import type { Baseline, Plan, PlanInput, PlanRequest } from "./plan";
import { findUnsure } from "./unsure";

const DEFAULT_SECONDS = 3;
/** Of the time limit, for each baseline. */
const BASELINE_SHARE = 0.1;

const OUT_OF_TIME = {
  message: "The solver found no plan in time, and could not prove that there is none.",
  remedy: "Raise the time limit, or allow more slack.",
  unmet: [],
};

function objectiveOf(problem: Problem, { status, picks }: Selection): number | null {
  return status === "optimal" || status === "unproven"
    ? new Tally(problem, picks).objective()
    : null;
}

/** Reads no files, so a page can call it again whenever a target or a pin changes. */
export function solvePlan(
  input: PlanInput,
  request: PlanRequest,
  signal: AbortSignal,
): Promise<Plan> {
  return withSolver(signal, async (solve) => {
    const { target = input.frontier.target, width = input.frontier.width } = request;
    const [seeds, frontier] = [
      withPinsLifted(input.seeds, request),
      { ...input.frontier, target, width },
    ];
    checkRequest(seeds, request);
    const byComponents = request.method === "components";
    const scored = scoreSeeds(seeds, frontier, request);
    const tasks = byComponents
      ? await (await import("../components/plan")).withEdits(scored, frontier, request, signal)
      : scored;
    const problem = formulate(tasks, request);
    const options = { seconds: request.timeLimitSec ?? DEFAULT_SECONDS, solver: request.solver };
    const selection = await solve(problem, options);
    const { status } = selection;
    const picks = selection.picks.toSorted(byRank);
    const chosen = new Map(picks.map(({ task, action }) => [task, action]));
    const objective = objectiveOf(problem, selection);
    const bound = status === "optimal" ? objective : (selection.bound ?? null);
    const unmasked = unrestricted({ seeds, frontier }, request) ?? problem;
    const briefly = { ...options, seconds: options.seconds * BASELINE_SHARE };
    const baselines: Baseline[] = [];
    // The baselines are sets of actions, whose predictions rest on another model.
    for (const mask of byComponents ? [] : MASK_NAMES) {
      const candidates = unmasked.candidates.filter(({ action }) => MASKS[mask].includes(action));
      const found = await solve({ ...unmasked, candidates }, briefly);
      baselines.push({ mask, status: found.status, objective: objectiveOf(unmasked, found) });
    }
    const planned = tasks.map((task, index) => ({ ...task, chosen: chosen.get(index) }));
    const free = planned.filter((task) => !task.excluded && !isPinned(task, request));
    return {
      status,
      objective,
      optimal: status === "optimal",
      gap: objective === null || bound === null ? null : Math.max(0, bound - objective),
      ...(status === "unknown" && { problem: OUT_OF_TIME }),
      ...(status === "infeasible" && {
        problem: await explainInfeasible(problem, request, solve, options),
      }),
      solver: selection.solver ?? null,
      choices: describeChoices({ tasks, frontier }, problem, picks, request),
      tasks: planned,
      unsure: findUnsure(free, frontier),
      coverage: describeCoverage(problem, picks, request),
      baselines,
      tokens: picks.reduce((sum, { tokens }) => sum + tokens, 0),
      frontier,
      policy: input.policy,
      calibration: input.calibration,
    };
  });
}

/** The problem without pins, masks and bans of actions, if it has any: they bind no baseline. */
function unrestricted(
  { seeds, frontier }: PlanInput,
  { mask, action, pins, bans, ...rest }: PlanRequest,
): Problem | undefined {
  if (!mask && !action && !pins?.length && !bans?.length) return undefined;
  const request = { ...rest, bans: bans?.filter((ban) => !ban.action && !ban.component) };
  return formulate(scoreSeeds(seeds, frontier, request), request);
}

/** Throws the reason why a plan chose nothing. */
export function requireChoices({ choices, problem, tasks }: Plan): void {
  if (problem) throw new EnvwrightError("no-plan", problem.message, problem.remedy);
  if (choices.length) return;
  const reasons = tasks.flatMap(({ task, excluded }) =>
    excluded ? `${task}: ${excluded.message}` : [],
  );
  if (reasons.length < tasks.length) {
    throw new EnvwrightError("no-plan", "The token budget pays for no task.", "Raise the budget.");
  }
  const detail = reasons.slice(0, 20).join("\n");
  if (tasks.length && tasks.every(({ excluded }) => excluded?.kind === "repair-first")) {
    const message = tasks.length > 1 ? "Every task needs repair first." : `Repair first. ${detail}`;
    const remedy = "Repair the task, or pin it to have it rewritten as it is.";
    throw new EnvwrightError("repair-first", message, remedy, {
      action: { kind: "set-option", option: "pin" },
      detail: tasks.length > 1 ? detail : undefined,
    });
  }
  throw new EnvwrightError(
    "no-plan",
    "No task is eligible.",
    "Run rollouts of the tasks first, or name an action.",
    { action: { kind: "run-rollouts" }, detail },
  );
}
