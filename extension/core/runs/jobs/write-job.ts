import { randomUUID } from "node:crypto";
import { mkdir, rename } from "node:fs/promises";
import { hostname } from "node:os";
import path from "node:path";
import { createFolder, writeJson } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import type { Job } from "./jobs";
import { type JobPlan, RECORD_VERSION } from "./records";
import { mean, rewardsOf, totalSpending } from "../rates/statistics";
import { writeTrialCache } from "./trial-cache";
import { CONFIG_FILE, RESULT_FILE, type Trial } from "./trials";
import { agentName, randomSuffix } from "./write-trial";

export const REPLACED_FOLDER = ".replaced";

export type OwnJob = Job & { plan: JobPlan };

export async function createJob(workspace: Workspace, plan: JobPlan): Promise<OwnJob> {
  const startedAt = new Date().toISOString();
  const stamp = startedAt.slice(0, 19).replace("T", "__").replaceAll(":", "-");
  const name = `${stamp}__${randomSuffix(4)}`;
  const job: OwnJob = {
    id: randomUUID(),
    name,
    folder: path.join(workspace.stateFolder("jobs"), name),
    status: "running",
    startedAt,
    plannedTrials: plan.tasks.length * plan.trials,
    plan,
    trials: [],
  };
  await workspace.ignoreStateInGit();
  await createFolder(job.folder, async (draft) => {
    await writeJson(path.join(draft, CONFIG_FILE), {
      job_name: name,
      n_attempts: plan.trials,
      agents: [{ name: agentName(plan.policy, plan.harness), model_name: plan.policy.model }],
      tasks: plan.tasks.map((task) => ({ path: task.path })),
      envwright: plan,
    });
    await saveJob({ ...job, folder: draft });
  });
  return job;
}

export async function saveJob(job: OwnJob): Promise<void> {
  const now = new Date().toISOString();
  const runner = job.status === "running" ? { host: hostname(), pid: process.pid } : undefined;
  if (!runner) await writeTrialCache(job.folder, job.trials);
  await writeJson(path.join(job.folder, RESULT_FILE), {
    id: job.id ?? randomUUID(),
    started_at: job.startedAt || now,
    updated_at: now,
    finished_at: job.status === "finished" ? now : null,
    n_total_trials: job.plannedTrials,
    stats: harborStats(job),
    envwright: { version: RECORD_VERSION, runner },
  });
}

function harborStats({ plan, trials, plannedTrials }: OwnJob): object {
  const rewards = rewardsOf(trials);
  const errors = trials.length - rewards.length;
  const spent = totalSpending(trials);
  const key = [agentName(plan.policy, plan.harness), plan.policy.model, "adhoc"].filter(Boolean);
  const metrics = rewards.length ? [{ mean: mean(rewards) }] : [];
  return {
    n_completed_trials: trials.length,
    n_errored_trials: errors,
    n_pending_trials: Math.max(0, plannedTrials - trials.length),
    evals: { [key.join("__")]: { n_trials: rewards.length, n_errors: errors, metrics } },
    n_input_tokens: spent.promptTokens,
    n_output_tokens: spent.completionTokens,
    cost_usd: spent.costUsd,
  };
}

/** Moves a trial that is to be run again out of the count, and keeps its files. */
export async function setAside(trial: Trial): Promise<void> {
  const replaced = path.join(path.dirname(trial.folder), REPLACED_FOLDER);
  await mkdir(replaced, { recursive: true });
  await rename(trial.folder, path.join(replaced, trial.name));
}
