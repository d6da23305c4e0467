// Which tasks may become training data.
import path from "node:path";
import { type Decision, currentDecision } from "../../review/decisions";
import { Reviews } from "../../review/reviews";
import { TASK_FILE } from "../../task/config";
import { readLintInput } from "../../task/lint/lint";
import { checkCanaries } from "../../task/lint/style";
import { isRemote } from "../../task/remote";
import type { Task } from "../../task/task";
import { readVerification } from "../../verify/results/read";
import { decisiveCheck, type Verification } from "../../verify/results/verdict";
import { exists } from "../../files/files";
import type { Workspace } from "../../workspace/workspace";
import type { Genealogy } from "../lineage";
import { type Entry, markOf, readManifest, type Refusal } from "./manifest";

export const USE_SERVE = 'Offer it to the trainer with "envwright serve" instead.';

export interface Standard {
  /** Also takes tasks with warnings that nobody has waived. */
  takesFlagged?: boolean;
  /** Takes only tasks that a person has approved as they are now. */
  needsApproval?: boolean;
}

export interface Admitted {
  task: Task;
  verification: Verification;
  /** Set if it holds for the task as it is now. */
  decision?: Decision;
}

/** Gives the reason for a task that is not admitted. */
export async function admit(
  workspace: Workspace,
  task: Task,
  standard: Standard,
): Promise<Admitted | Refusal> {
  if (isRemote(task.config)) {
    const reason = `It is played on an OpenEnv server, which Harbor cannot do. ${USE_SERVE}`;
    return { ground: "unwritable", reason };
  }
  const decision = (await Reviews.about(workspace, [task.folder])).decisionOn(task);
  const objection = objectionOf(decision);
  if (objection) return { ground: "review", reason: objection };
  const verification = await readVerification(workspace, task.folder);
  if (!verification || verification.isStale) {
    const state = verification ? "has changed since it was verified" : "has not been verified";
    const reason = `It ${state}. Verify it first (--verify on the command line).`;
    return { ground: "verdict", reason };
  }
  const shortfall = shortfallOf(verification, standard);
  if (shortfall) return { ground: "verdict", reason: `It ${shortfall}` };
  const isApproved = currentDecision(decision) === "approved";
  if (standard.needsApproval && !isApproved) {
    const reason = decision ? "It has changed since it was reviewed." : "Nobody has approved it.";
    return { ground: "review", reason };
  }
  return { task, verification, decision: isApproved ? decision : undefined };
}

export function objectionOf(decision: Decision | undefined): string | undefined {
  const standing = decision?.decision;
  if (!decision || !standing || standing === "approved") return undefined;
  const what = standing === "rejected" ? "rejected it" : "marked it as needing a fix";
  return `${decision.by} ${what}${decision.note ? `: ${decision.note}` : "."}`;
}

/** The rest of a sentence that says why the verdict is not enough, if it is not. */
export function shortfallOf(verification: Verification, standard: Standard): string | undefined {
  const { verdict, checks } = verification;
  // Warnings hide checks that were left out, and those could have failed.
  const unchecked = checks.find(({ status }) => status === "skipped");
  const isLenient = verdict === "flagged" && standard.takesFlagged;
  const check = isLenient ? unchecked : decisiveCheck(verification);
  if (!check) return undefined;
  const hint =
    verdict === "flagged" && !isLenient
      ? " Waive that, or export flagged tasks too (--flagged on the command line)."
      : "";
  return `is not gold but ${isLenient ? "partial" : verdict} (${check.name}): ${check.message}${hint}`;
}

/**
 * Finds the copies that earlier exports made of this workspace's tasks. A copy has its source's
 * verdict but not its review, so through it a rejected task would get out.
 */
export function copyFinder(workspace: Workspace): (folder: string) => Promise<string | undefined> {
  const known = new Map<string, Promise<Map<string, Entry["source"]>>>();
  const read = async (dataset: string): Promise<Map<string, Entry["source"]>> => {
    const { tasks = [] } = (await readManifest(dataset)) ?? {};
    return new Map(tasks.map(({ folder, source }) => [path.join(dataset, folder), source]));
  };
  return async (folder) => {
    for (const dataset of [path.join(folder, ".."), path.join(folder, "../..")]) {
      const sources = known.get(dataset) ?? read(dataset);
      known.set(dataset, sources);
      const source = (await sources).get(folder);
      if (!source) continue;
      if (source.outsideOf === markOf(workspace)) return source.path;
      const original = workspace.resolve(source.path);
      if (original !== folder && (await exists(path.join(original, TASK_FILE)))) return source.path;
    }
    return undefined;
  };
}

/** A rewrite may have dropped the canary, and is still made from the benchmark. */
export async function canaryWarning(
  folder: string,
  genealogy: Genealogy,
): Promise<string | undefined> {
  for (const carrier of [folder, ...genealogy.ancestorFolders(folder)]) {
    const [found] = await readLintInput(carrier).then(checkCanaries, () => []);
    if (!found) continue;
    const who = carrier === folder ? "It" : `Its ancestor ${path.basename(carrier)}`;
    return `${who} carries a benchmark's canary, in ${found.file ?? ""}. The benchmark's authors ask that it is not trained on.`;
  }
  return undefined;
}
