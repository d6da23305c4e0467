import { realpath } from "node:fs/promises";
import path from "node:path";
import type { Remarks } from "../../environment/grade";
import { policyLabel } from "../../policy/policy";
import { withCause } from "../../errors/causes";
import type { Failure } from "../../errors/errors";
import { isInside, readText } from "../../files/files";
import { matchedTask } from "../jobs/jobs";
import { readTrajectory, type Trajectory } from "../trajectory/read";
import { type Ending, ENDINGS, type Grading, VERIFIER_OUTPUT_FILE } from "../jobs/records";
import { type Spending, sumKnown, totalSpending } from "../rates/statistics";
import { type StepView, StepViewer } from "./step-view";
import { readTrial, type Trial, trialFrom } from "../jobs/trials";

export interface Totals extends Spending {
  /** Turns of the agent. Like the tokens, they leave out copied context. */
  steps: number;
  seconds: number | null;
  /** Some replies have a token count and others have none. */
  isPartial: boolean;
}

/** All that a page shows of one rollout, as plain data. */
export interface TrajectoryView extends Remarks {
  file: string;
  /** The policy, labelled if it is simulated or recorded. */
  agent: string;
  /** Unset for an ATIF file of another tool that lies in no trial's folder. */
  trial?: Trial;
  reward: number | null;
  failure?: Failure;
  ending?: { kind: Ending; text: string };
  notes?: string;
  systemPrompt?: string;
  steps: StepView[];
  totals: Totals;
  /** Each run of the tests: its output, its flags, and the files that had changed. */
  gradings: Grading[];
  /** What is wrong with the file. */
  warnings: string[];
}

/** Opens any ATIF file, or a trial's folder. It may still be running. */
export async function readTrajectoryView(target: string): Promise<TrajectoryView> {
  const trajectory = await readTrajectory(target);
  const { file, head, warnings } = trajectory;
  const ours = head.extra?.envwright;
  const trial = await trialOf(trajectory, target);
  const viewer = new StepViewer();
  const steps = trajectory.steps.map((step, index, all) => viewer.view(step, all[index + 1]));
  const agent = [head.agent?.name ?? "unknown agent", head.agent?.model_name].filter(Boolean);
  const firstReply = trajectory.steps.find((step) => step.extra?.envwright?.systemPrompt);
  return {
    file,
    agent: ours ? policyLabel(ours.policy) : agent.join(" / "),
    trial,
    reward: trial?.reward ?? null,
    failure: trial?.failure && withCause(trial.failure),
    cheat: trial?.cheat,
    doubt: trial?.doubt,
    loss: trial?.loss,
    ending: trial?.ending && { kind: trial.ending, text: ENDINGS[trial.ending] },
    notes: head.notes ?? undefined,
    systemPrompt: firstReply?.extra?.envwright?.systemPrompt,
    steps,
    totals: totalsOf(trajectory, steps, trial),
    gradings: ours ? (ours.gradings ?? []) : await foreignGradings(trial),
    warnings,
  };
}

export async function trialOf(
  { file, head }: Trajectory,
  target: string,
): Promise<Trial | undefined> {
  const folder = file === target ? path.dirname(path.dirname(file)) : target;
  const ours = head.extra?.envwright;
  const isInTrial = path.basename(path.dirname(file)) === "agent";
  const trial = ours ? trialFrom(folder, ours) : isInTrial ? await readTrial(folder) : undefined;
  return trial && { ...trial, task: await matchedTask(trial) };
}

function totalsOf({ head, steps: raw }: Trajectory, steps: StepView[], trial?: Trial): Totals {
  const own = steps.filter((step) => !step.copied);
  const summed = totalSpending(own);
  const stated = head.final_metrics;
  const lacksCount = raw.some(
    (step) => step.llm_call_count && !step.metrics && !step.is_copied_context,
  );
  return {
    steps: own.filter((step) => step.source === "agent").length,
    promptTokens: summed.promptTokens ?? stated?.total_prompt_tokens ?? null,
    completionTokens: summed.completionTokens ?? stated?.total_completion_tokens ?? null,
    costUsd: summed.costUsd ?? stated?.total_cost_usd ?? null,
    seconds: trial?.seconds ?? sumKnown(own.flatMap((step) => [step.seconds, step.policySeconds])),
    isPartial: lacksCount && summed.promptTokens !== null,
  };
}

/** Each run of a trial's tests, without the cost of viewing its steps. */
export async function readGradings(trial: Trial): Promise<Grading[]> {
  if (trial.checksum !== undefined) return foreignGradings(trial);
  return (await readTrajectory(trial.folder)).head.extra?.envwright?.gradings ?? [];
}

async function foreignGradings(trial: Trial | undefined): Promise<Grading[]> {
  if (!trial) return [];
  const file = await realpath(path.join(trial.folder, VERIFIER_OUTPUT_FILE)).catch(() => undefined);
  if (!file || !isInside(await realpath(trial.folder), file)) return [];
  const { task, reward, failure } = trial;
  const rewards = reward === null ? undefined : { reward };
  const unknown = { exitCode: null, tests: [], agentTimedOut: false, flags: [] };
  return [{ task: task.name, rewards, failure, output: await readText(file), ...unknown }];
}
