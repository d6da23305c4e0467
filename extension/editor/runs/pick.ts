// Which job or rollout a command means.
import * as vscode from "vscode";
import type { Job } from "../../core/runs/jobs/jobs";
import type { Trial } from "../../core/runs/jobs/trials";
import { EnvwrightError, formatResult, isInside, plural } from "../../core/use-cases/common";
import { trialTitle } from "../pages/rollout";
import type { Projects } from "../projects/projects";
import { askPath, type Choice, choose } from "../ui/ask";
import { joinFacts } from "../ui/tree";
import { jobRow, shortLabel } from "./rows";

const MOST_OFFERED = 2000;

/** Newest first, in each folder. */
async function allJobs(projects: Projects): Promise<Job[]> {
  return (await projects.current("jobs")).flatMap(({ jobs }) => jobs);
}

function timeOf({ startedAt }: Job | Trial): string | undefined {
  return startedAt ? new Date(startedAt).toLocaleString() : undefined;
}

/** Asks for one of the jobs that `fits`. `none` says that there is no such job. */
export async function chooseJob(
  projects: Projects,
  { title, none }: { title: string; none: string },
  fits: (job: Job) => boolean,
): Promise<vscode.Uri> {
  const choices = (await allJobs(projects)).filter(fits).map((job) => {
    const { label, description } = jobRow(job);
    const value = vscode.Uri.file(job.folder);
    return { label, description: joinFacts(description, timeOf(job)), value };
  });
  if (!choices.length) throw new EnvwrightError("no-job", none, "The Runs view lists them all.");
  return choose(title, "Which job?", choices);
}

function choiceOf(trial: Trial): Choice<string> {
  const { steps, policy, harness, folder } = trial;
  return {
    label: trialTitle(trial),
    description: joinFacts(
      formatResult(trial) ?? "unfinished",
      !!steps && plural(steps, "step"),
      shortLabel(policy),
      harness?.name,
      timeOf(trial),
    ),
    value: folder,
  };
}

/**
 * Gives a trial's folder or an ATIF file. The rollouts of `task`, a name, come first. So do those of
 * the same task as the rollout `beside`, and of them the unlike ones. Errors come after results.
 */
export async function chooseRollout(
  projects: Projects,
  title: string,
  { task, beside }: { task?: string; beside?: string } = {},
): Promise<string> {
  const trials = (await allJobs(projects)).flatMap((job) => job.trials);
  const other = trials.find(({ folder }) => beside && isInside(folder, beside));
  const rank = (trial: Trial): number =>
    (trial.task.name === (other?.task.name ?? task) ? 0 : 3) +
    (trial.failure ? 2 : Number(trial.reward === other?.reward));
  const offered = trials.filter((trial) => trial !== other).sort((a, b) => rank(a) - rank(b));
  const browse = { label: "$(folder-opened) Any ATIF file…", value: "", alwaysShow: true };
  const choices = [...offered.slice(0, MOST_OFFERED).map(choiceOf), browse];
  const chosen = await choose(title, "Which rollout?", choices);
  return chosen || askPath("file", title, projects.all[0]?.root);
}
