import { costOf } from "../policy/model-policy";
import { listJobs } from "../runs/jobs/jobs";
import { mean } from "../runs/rates/statistics";
import { formatCost, formatTokens } from "../runs/wording";
import type { Operation } from "../util/operation";
import { SETTINGS_FILE } from "../workspace/settings";
import { plural } from "../util/text";
import type { Workspace } from "../workspace/workspace";
import { resolveLimits } from "./episode";
import { type JobRequest, trialsPerTask } from "./job";

const LARGE_RUN_EPISODES = 10;

/** The guess before any episode has been measured. Each turn sends the whole history again. */
const GUESS = { steps: 20, firstPrompt: 800, growthPerStep: 500, replyPerStep: 200 };

export interface CostEstimate {
  episodes: number;
  /** Worth a question before it starts. */
  isLarge: boolean;
  tokens: number;
  /** Null when the model has no price. */
  costUsd: number | null;
  /** All of that in words, with what it rests on. */
  text: string;
}

/** Undefined for a policy that calls no live model. */
export async function estimateCost(
  workspace: Workspace,
  request: JobRequest,
): Promise<CostEstimate | undefined> {
  const { identity, price } = request.policy;
  if (identity.kind !== "model") return undefined;
  const episodes = request.tasks.length * trialsPerTask(workspace, request);
  const { maxSteps = Infinity, maxCostUsd } = resolveLimits(request, workspace.settings);
  const earlier = (await listJobs(workspace))
    .flatMap((job) => job.trials)
    .filter((trial) => trial.policy.name === identity.name && trial.reward !== null)
    .filter((trial) => trial.promptTokens !== null);
  const steps = Math.min(GUESS.steps, maxSteps);
  const usage = {
    promptTokens:
      mean(earlier.map((trial) => trial.promptTokens ?? 0)) ??
      steps * (GUESS.firstPrompt + (GUESS.growthPerStep * (steps - 1)) / 2),
    completionTokens:
      mean(earlier.map((trial) => trial.completionTokens ?? 0)) ?? steps * GUESS.replyPerStep,
  };
  const tokens = episodes * (usage.promptTokens + usage.completionTokens);
  const costUsd = price ? episodes * Math.min(costOf(usage, price), maxCostUsd ?? Infinity) : null;
  const basis = earlier.length
    ? `going by ${plural(earlier.length, "earlier episode")}`
    : `a rough guess at ${plural(steps, "step")} each`;
  const text = [
    `${request.band ? "Up to " : ""}${plural(episodes, "episode")} may take about ${formatTokens(Number(tokens.toPrecision(2)))} tokens`,
    costUsd === null ? "" : ` and ${formatCost(costUsd)}`,
    ` (${basis}).`,
    price ? "" : ` To see the cost, add the model to [prices] in ${SETTINGS_FILE}.`,
  ].join("");
  return { episodes, isLarge: episodes >= LARGE_RUN_EPISODES, tokens, costUsd, text };
}

/** Says what a large run may cost, without asking: a script must not hang on a question. */
export async function noteCost(
  workspace: Workspace,
  request: JobRequest,
  operation: Operation,
): Promise<void> {
  const estimate = await estimateCost(workspace, request);
  if (estimate?.isLarge) operation.report({ type: "note", message: estimate.text });
}
