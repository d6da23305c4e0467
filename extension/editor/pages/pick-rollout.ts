import * as vscode from "vscode";
import { policyLabel } from "../../core/policy/policy";
import { listJobs } from "../../core/runs/jobs";
import type { Trial } from "../../core/runs/trials";
import { isInside } from "../../core/workspace/files";
import type { Projects } from "../projects/projects";
import { askPath, type Choice, choose } from "../ui/ask";
import { trialTitle } from "./rollout";

const MOST_OFFERED = 2000;

function choiceOf(trial: Trial): Choice<string> {
  const { reward, finished, policy, harness, startedAt, folder } = trial;
  const outcome = reward === null ? (finished ? "error" : "unfinished") : `reward ${reward}`;
  const when = startedAt && new Date(startedAt).toLocaleString();
  const facts = [outcome, policyLabel(policy), harness?.name, when];
  return {
    label: trialTitle(trial),
    description: facts.filter(Boolean).join(" · "),
    value: folder,
  };
}

/** Asks for a rollout. Those of the same task as `beside` come first, and of them the unlike ones. */
export async function pickRollout(
  projects: Projects,
  title: string,
  beside?: string,
): Promise<string> {
  const jobs = await Promise.all(
    projects.all.map(async (project) => listJobs(await project.workspace())),
  );
  const trials = jobs.flat().flatMap((job) => job.trials);
  const other = trials.find(({ folder }) => beside && isInside(folder, beside));
  const rank = ({ task, reward }: Trial): number =>
    task.path === other?.task.path ? Number(reward === other.reward) : 2;
  const offered = trials.filter((trial) => trial !== other).sort((a, b) => rank(a) - rank(b));
  const browse = { label: "$(folder-opened) Any ATIF file…", value: "", alwaysShow: true };
  const picked = await choose([...offered.slice(0, MOST_OFFERED).map(choiceOf), browse], { title });
  return picked || askPath("file", title, vscode.workspace.workspaceFolders?.[0]?.uri.fsPath);
}
