import {
  type Action,
  type Environment,
  type EnvironmentWrapper,
  isSubmit,
} from "../environment/environment";
import type { Grade } from "../environment/grade";
import type { Policy, PolicyFacts } from "../policy/policy";
import { budgetsOf } from "../policy/setup";
import type { Ending, Limits, Outcome } from "../runs/jobs/records";
import type { EpisodeStep } from "../runs/trajectory/steps";
import type { Task } from "../task/task";
import { withCause } from "../errors/causes";
import { EnvwrightError, toFailure } from "../errors/errors";
import { forTask, type Operation } from "../util/operation";
import { SETTINGS_FILE, type Settings } from "../workspace/settings";
import type { EpisodeHost } from "./host";
import { TurnLoop } from "./turn-loop";

export interface EpisodeRequest {
  task: Task;
  policy: Policy;
  harness?: EnvironmentWrapper;
  seed?: number;
  /** What is not given here comes from the harness, and then from the settings. */
  limits?: Limits;
  /** Awaited before the episode goes on. */
  onStep?: (step: EpisodeStep) => void | Promise<void>;
}

export interface Episode {
  outcome: Outcome;
  grade: Grade;
}

/** An episode from its grade, and from what the agent knows of how it went. */
export function episodeOf(grade: Grade, course: Omit<Outcome, keyof Grade>): Episode {
  const { reward, cheat, doubt, loss } = grade;
  const failure = grade.failure && withCause(grade.failure);
  return { grade, outcome: { reward, failure, cheat, doubt, loss, ...course } };
}

export function resolveLimits(
  {
    limits = {},
    policy,
    harness,
  }: Pick<EpisodeRequest, "limits" | "harness"> & { policy: PolicyFacts },
  settings: Settings,
): Limits {
  const { kind, model } = policy.identity;
  const maxSteps = limits.maxSteps ?? harness?.maxSteps;
  const budgets = budgetsOf(policy.identity, settings, { ...limits, maxSteps });
  policy.checkBudgets?.(budgets);
  if (kind === "model" && budgets.maxCostUsd !== undefined && !policy.price) {
    throw new EnvwrightError(
      "no-price",
      `A budget for cost is set, but the model "${model ?? ""}" has no price.`,
      `Under [prices] in ${SETTINGS_FILE}, add: "${model ?? ""}" = { input = …, output = … }, in US dollars per million tokens.`,
    );
  }
  return budgets;
}

/**
 * Plays and grades one episode, and saves nothing. A fault in it gives an outcome with a failure;
 * a cancel throws. It takes no slot: wrap it in `host.withSlot`.
 */
export async function runEpisode(
  host: EpisodeHost,
  request: EpisodeRequest,
  operation: Operation,
): Promise<Episode> {
  const limits = resolveLimits(request, host.workspace.settings);
  return playEpisode(host, { ...request, limits }, operation);
}

/** As `runEpisode`, with exactly these limits: a job keeps those that it began with. */
export async function playEpisode(
  host: EpisodeHost,
  { task, policy, harness, seed = 0, limits, onStep }: EpisodeRequest & { limits: Limits },
  operation: Operation,
): Promise<Episode> {
  const options = {
    stepTimeoutSec: Math.min(limits.stepTimeoutSec ?? Infinity, limits.maxTimeSec ?? Infinity),
    agentTimeoutMultiplier: limits.agentTimeoutMultiplier,
    withSolution: policy.needsSolution,
  };
  const open = (each: Task): Environment => host.open(each, options, forTask(operation, task.name));
  const player = policy.start({ seed, isHarnessed: !!harness });
  let lastAction: Action = {};
  const record = async (step: EpisodeStep): Promise<void> => {
    lastAction = step.asked ?? {};
    await onStep?.(step);
  };
  const loop = new TurnLoop(player, limits, record, operation);
  const start = performance.now();

  let environment: Environment | undefined;
  let ending: Ending = "error";
  let grade: Grade;
  try {
    operation.signal.throwIfAborted();
    environment = harness ? harness.wrap(task, open) : open(task);
    ending = await loop.run(environment, await environment.reset(seed));
    grade = await environment.evaluate();
    if (grade.loss && ending === "submitted" && !isSubmit(lastAction)) ending = "broke-container";
  } catch (error) {
    grade = { reward: null, failure: toFailure(error), stepGrades: [] };
  }
  await environment?.close().catch((error: unknown) => {
    const message = `A container may be left: ${toFailure(error).message}`;
    operation.report({ type: "note", message, action: { kind: "clean" } });
  });
  // Whatever a cancelled episode scored, it is no result.
  operation.signal.throwIfAborted();

  const seconds = Math.round(performance.now() - start) / 1000;
  return episodeOf(grade, { ending, steps: loop.steps, ...loop.spending, seconds });
}
