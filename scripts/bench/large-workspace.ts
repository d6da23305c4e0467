import path from "node:path";
import pLimit from "p-limit";
import { parsePolicy, planPolicy } from "../../extension/core/policy/spec";
import { type TrialConfig, RECORD_VERSION, taskRef } from "../../extension/core/runs/jobs/records";
import { createJob, saveJob } from "../../extension/core/runs/jobs/write-job";
import { TrialWriter } from "../../extension/core/runs/jobs/write-trial";
import type { Trial } from "../../extension/core/runs/jobs/trials";
import type { Task } from "../../extension/core/task/task";
import { Workspace } from "../../extension/core/workspace/workspace";
import { writeTrivialTasks } from "./scene";

export const JOBS = 10;

async function writeTrial(jobFolder: string, binding: TrialConfig): Promise<Trial> {
  const reward = binding.seed % 2;
  const writer = new TrialWriter(jobFolder, binding);
  await writer.begin();
  const spent = {
    steps: 12,
    seconds: 60,
    promptTokens: 9000,
    completionTokens: 800,
    costUsd: 0.02,
  };
  return writer.finish(
    { reward, ending: "submitted", ...spent },
    { reward, rewards: { reward }, stepGrades: [] },
  );
}

/** One trial of each task, stored by the product's own writers. No episode is played. */
async function writeJob(workspace: Workspace, tasks: Task[], seed: number): Promise<void> {
  const refs = tasks.map((task) => taskRef(workspace, task));
  const { identity: policy } = await planPolicy(parsePolicy("simulated:0.5", "user"), workspace);
  const common = { version: RECORD_VERSION, policy, seed } as const;
  const job = await createJob(workspace, { ...common, tasks: refs, trials: 1, limits: {} });
  const trials = await pLimit(16).map(refs, (task) =>
    writeTrial(job.folder, { ...common, task, index: 0, startedAt: new Date().toISOString() }),
  );
  await saveJob({ ...job, trials, status: "finished" });
}

/** Tasks that have each won five of ten trials. */
export async function writeLargeWorkspace(root: string, count: number): Promise<void> {
  const workspace = await Workspace.open(root);
  const tasks = await writeTrivialTasks(path.join(root, "tasks"), count);
  for (let seed = 0; seed < JOBS; seed++) await writeJob(workspace, tasks, seed);
}
