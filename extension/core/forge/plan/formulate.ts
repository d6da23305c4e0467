import { EnvwrightError } from "../../errors/errors";
import { compareText, plural } from "../../util/text";
import {
  ACTION_NAMES,
  type ActionName,
  byScore,
  type Frontier,
  MASKS,
  scoreAction,
} from "../actions";
import { normalizeSkill, skillsUnder } from "../skills";
import type { Candidate, Problem } from "../solver/problem";
import type { PlannedTask, PlanRequest, Seed } from "./plan";

export function isNamed(seed: Seed, name: string): boolean {
  return seed.task === name || seed.path === name.replace(/^\.\/|\/$/g, "");
}

export function pinOf(seed: Seed, { pins }: PlanRequest): ActionName | undefined {
  return pins?.findLast(({ task }) => isNamed(seed, task))?.action;
}

export function isPinned(seed: Seed, { pins = [] }: PlanRequest): boolean {
  return pins.some(({ task }) => isNamed(seed, task));
}

export function targetsOf({ cover = {} }: PlanRequest): Map<string, number> {
  return new Map(Object.entries(cover).map(([skill, target]) => [normalizeSkill(skill), target]));
}

export function isBanned(seed: Seed, action: ActionName, { bans = [] }: PlanRequest): boolean {
  return bans.some(
    (ban) =>
      !ban.component &&
      (ban.action ?? action) === action &&
      (ban.task === undefined || isNamed(seed, ban.task)),
  );
}

function allowedActions(seed: Seed, request: PlanRequest): ActionName[] {
  const pin = pinOf(seed, request);
  if (isPinned(seed, request)) return pin ? [pin] : ACTION_NAMES;
  return (request.mask ? MASKS[request.mask] : ACTION_NAMES).filter(
    (action) => action === (request.action ?? action) && !isBanned(seed, action, request),
  );
}

/** A pin says to rewrite a task although it needs repair first. It still needs a rate. */
export function withPinsLifted(seeds: Seed[], request: PlanRequest): Seed[] {
  return seeds.map((seed) =>
    seed.excluded?.kind === "repair-first" && seed.measured && isPinned(seed, request)
      ? { ...seed, excluded: undefined }
      : seed,
  );
}

/** Scores every task, and marks what the request rules out. Sorted by name, which breaks ties. */
export function scoreSeeds(seeds: Seed[], frontier: Frontier, request: PlanRequest): PlannedTask[] {
  return seeds
    .toSorted((a, b) => compareText(a.task, b.task))
    .map((seed) => {
      const { measured } = seed;
      const allowed = seed.excluded ? [] : allowedActions(seed, request);
      const scores = (measured ? ACTION_NAMES : [])
        .map((action) => ({
          ...scoreAction(measured?.rate ?? NaN, action, frontier),
          allowed: allowed.includes(action),
        }))
        .sort(byScore);
      const banned = { kind: "banned", message: "No action is allowed for it." } as const;
      return { ...seed, scores, excluded: seed.excluded ?? (allowed.length ? undefined : banned) };
    });
}

function checkMethod({ method, mask, action, pins = [], bans = [] }: PlanRequest): void {
  const rules = [...pins, ...bans];
  const [other] =
    method === "components"
      ? [mask, action, ...rules.map((rule) => rule.action)].filter(Boolean)
      : rules.flatMap(({ component }) => component ?? []);
  if (!other) return;
  const [own, its] = method === "components" ? [method, "actions"] : ["actions", "components"];
  const message = `This plan is by ${own}, and ${other} belongs to a plan by ${its}.`;
  throw new EnvwrightError("wrong-method", message, "Leave it out, or change the method.");
}

export function checkRequest(seeds: Seed[], request: PlanRequest): void {
  checkMethod(request);
  for (const { task } of [...(request.pins ?? []), ...(request.bans ?? [])]) {
    if (task === undefined || seeds.some((seed) => isNamed(seed, task))) continue;
    throw new EnvwrightError(
      "unknown-task",
      `A pin or ban names "${task}", which is not among the tasks of this plan.`,
      "Use the name that the plan shows.",
    );
  }
  const pinned = seeds.filter((seed) => isPinned(seed, request));
  for (const { task, excluded } of pinned) {
    if (!excluded) continue;
    const message = `${task} cannot be pinned. ${excluded.message}`;
    throw new EnvwrightError("bad-pin", message, "Remove the pin.");
  }
  if (pinned.length > (request.count ?? Infinity)) {
    const message = `The count is too low for ${plural(pinned.length, "pinned task")}.`;
    throw new EnvwrightError("bad-pin", message, "Raise the count, or remove a pin.");
  }
}

export function formulate(tasks: PlannedTask[], request: PlanRequest): Problem {
  const targets = targetsOf(request);
  const indexOf = new Map([...targets.keys()].map((skill, index) => [skill, index]));
  const indices = (skills: string[]): number[] =>
    skills.flatMap((skill) => indexOf.get(skill) ?? []).sort((a, b) => a - b);
  const candidates = tasks.flatMap(({ scores, skills, tokens }, task) =>
    scores
      .filter(({ allowed }) => allowed)
      .map(({ action, score }): Candidate => {
        const may = skillsUnder(action, skills);
        const [required, optional] = [indices(may.required), indices(may.optional)];
        return { task, action, score, tokens, required, optional };
      }),
  );
  return {
    candidates,
    count: Math.min(request.count ?? Infinity, new Set(candidates.map(({ task }) => task)).size),
    orFewer: (request.orFewer ?? request.count === undefined) && request.tokenBudget !== undefined,
    pinned: tasks.flatMap((task, index) => (isPinned(task, request) ? [index] : [])),
    targets: [...targets.values()],
    maxSlack: request.maxSlack,
    tokenBudget: request.tokenBudget,
  };
}
