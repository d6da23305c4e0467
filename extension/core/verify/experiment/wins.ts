// The rollouts that may stand in for an oracle, and whether a stored report has taken them into account.
import { hashText } from "../../files/tree";
import { type Job, listJobs } from "../../runs/jobs/jobs";
import type { Trial } from "../../runs/jobs/trials";
import { hasOracle, type Task } from "../../task/task";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import type { CheckReport } from "../check";

export interface Win extends Pick<Trial, "folder"> {
  /** Its job and its trial. */
  label: string;
  /** Another tool graded it, so nothing has looked for a cheat. */
  isImported: boolean;
}

/** A trial to which the tests gave full reward, fairly or not. */
export interface Scored extends Win {
  policy: string;
  /** What our grading made of it. */
  suspicion?: "cheat" | "doubt";
}

/** Tasks that are verified together share one reading of the jobs. */
const listings = new WeakMap<Workspace, Promise<Job[]>>();

/** For work on many tasks that adds no rollout: it all shares this reading. */
export async function withJobs<T>(
  workspace: Workspace,
  jobs: Job[],
  work: () => Promise<T>,
): Promise<T> {
  listings.set(workspace, Promise.resolve(jobs));
  return work().finally(() => listings.delete(workspace));
}

/** The honest wins on the task as it is now, the newest first. None if it has an oracle. */
export async function winsOf(workspace: Workspace, task: Task): Promise<Win[]> {
  if (hasOracle(task)) return [];
  return (await scoredTrials(workspace, task)).filter(({ suspicion }) => !suspicion);
}

/** On the task as it is now and without a harness, the newest first. */
export async function scoredTrials(workspace: Workspace, task: Task): Promise<Scored[]> {
  const listing =
    listings.get(workspace) ?? listJobs(workspace).finally(() => listings.delete(workspace));
  listings.set(workspace, listing);
  return (await listing)
    .flatMap((job) =>
      job.trials.filter((trial) => hasScored(trial, task)).map((trial) => ({ job, trial })),
    )
    .sort((a, b) => compareText(b.trial.startedAt, a.trial.startedAt))
    .map(({ job, trial }) => ({
      folder: trial.folder,
      label: `${job.name}/${trial.name}`,
      isImported: trial.checksum !== undefined,
      policy: trial.policy.name,
      suspicion: trial.cheat ? "cheat" : trial.doubt ? "doubt" : undefined,
    }));
}

function hasScored({ reward, cheat, harness, task }: Trial, { hash, filesHash }: Task): boolean {
  // An older release recorded the hash of every byte.
  return (reward === 1 || !!cheat) && !harness && [hash, filesHash].includes(task.hash);
}

export function digestOf(wins: Win[]): string | undefined {
  return wins.length ? hashText(wins.map(({ label }) => label).join("\0")).slice(0, 16) : undefined;
}

/** A report holds while its rollout is among the wins. One that had none holds until there is a new win. */
export function knowsWins({ rollout, unusableWins }: CheckReport, wins: Win[]): boolean {
  return rollout ? wins.some(({ label }) => label === rollout) : unusableWins === digestOf(wins);
}
