// Listing, importing and removing jobs, and reading their rates.
import { toFailure } from "../errors/errors";
import { policyLabel } from "../policy/policy";
import { parseLabel, selects } from "../policy/setup";
import type { ImportedTask, ImportRequest } from "../runs/import/import";
import { findJob, type Job, listJobs, readJob } from "../runs/jobs/jobs";
import { olderThan, removeJobs } from "../runs/jobs/remove";
import type { Trial } from "../runs/jobs/trials";
import { selectorOf } from "../runs/rates/choose-policy";
import { readRates } from "../runs/rates/rates";
import { type Statistics, statisticsOf } from "../runs/rates/statistics";
import { type FrontierRow, frontierRows } from "../runs/views/frontier";
import type { Workspace } from "../workspace/workspace";
import { type Context, loadRatedTasks, loadReadableTasks } from "./load-tasks";

export { policyLabel } from "../policy/policy";
export { ENDINGS } from "../runs/jobs/records";
export { isPass, totalSpending } from "../runs/rates/statistics";
export { TRAJECTORY_FILE } from "../runs/trajectory/write";
export { frontierCsv } from "../runs/views/frontier";

/** The jobs with these names or folders, or else all of the workspace's, newest first. */
export function readJobs(workspace: Workspace, names: string[] = []): Promise<Job[]> {
  if (!names.length) return listJobs(workspace);
  return Promise.all(names.map(async (name) => readJob(await findJob(workspace, name))));
}

/** The counts of the finished trials, placed in no band. */
export function tallyOf(trials: Trial[]): Statistics {
  return statisticsOf(
    trials.filter(({ finished }) => finished),
    [0, 1],
  );
}

export function policiesIn({ plan, trials }: Job): string[] {
  return [...new Set((plan ? [plan] : trials).map(({ policy }) => policyLabel(policy)))];
}

/** Deletes the named jobs, or else all, as far as they are older than `days`. Gives their names. */
export async function deleteJobs(
  workspace: Workspace,
  names: string[],
  days?: number,
): Promise<string[]> {
  if (!names.length && days === undefined) return [];
  const named = await readJobs(workspace, names);
  const jobs = days === undefined ? named : olderThan(named, days);
  await removeJobs(workspace, jobs);
  return jobs.map(({ name }) => name);
}

/** Matches its trials against all of the workspace's tasks, of which there may be none yet. */
export async function importJob(
  context: Context,
  input: Omit<ImportRequest, "tasks">,
): Promise<{ job: Job; tasks: ImportedTask[] }> {
  const { workspace, operation } = context;
  const tasks = await loadReadableTasks([], context).catch((error: unknown) => {
    if (toFailure(error).code === "no-tasks") return [];
    throw error;
  });
  const request = { ...input, folder: workspace.locate(input.folder), tasks };
  return (await import("../runs/import/import")).importJob(workspace, request, operation);
}

/** `hasSetups` if a policy's label names a set-up. */
export async function listRates(
  context: Context,
  { paths, policy }: { paths: string[]; policy?: string },
): Promise<{ rows: FrontierRow[]; hasSetups: boolean }> {
  const { workspace } = context;
  const tasks = await loadRatedTasks(paths, context);
  const selector = policy && (await selectorOf(policy, workspace));
  const all = await readRates(workspace, tasks);
  const rates = all.filter((rate) => !selector || selects(selector, rate.policy));
  const hasSetups = rates.some((rate) => parseLabel(rate.policy.name).parts.size > 0);
  return { rows: frontierRows(workspace, tasks, rates), hasSetups };
}
