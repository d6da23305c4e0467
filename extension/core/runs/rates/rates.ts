import path from "node:path";
import { programName } from "../../model/command-line";
import { type PolicyIdentity, programOf } from "../../policy/policy";
import { isSameSetup } from "../../policy/setup";
import { planPolicy } from "../../policy/spec";
import { TASK_FILE } from "../../task/config";
import type { Task } from "../../task/task";
import { exists, isInside, subfolders } from "../../files/files";
import { groupBy } from "../../util/group";
import { pauseNowAndThen } from "../../util/operation";
import { compareText } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { type Job, listJobs } from "../jobs/jobs";
import { labelTrials } from "./labels";
import { type HarnessRef, type TaskRef, taskRef } from "../jobs/records";
import { type Statistics, statisticsOf } from "./statistics";
import type { Trial } from "../jobs/trials";

export type RatedTask = Pick<Task, "folder" | "name" | "hash">;

/** One task under one policy, set-up and harness. The figures cover only `trials`. */
export interface Rate extends Statistics {
  task: TaskRef;
  /** Its name is the label. A trial's own policy has the name without the set-up. */
  policy: PolicyIdentity;
  /** Unset for the plain task. */
  harness?: HarnessRef;
  /** The finished trials of the task, policy and harness as they are now, newest first. */
  trials: Trial[];
  /** Those from before an edit of any of the three. If `count` is 0, show the rate as stale. */
  staleTrials: Trial[];
}

/** The rates of `tasks`, for every policy and harness that has run them. */
export async function readRates(
  workspace: Workspace,
  tasks: RatedTask[],
  jobs?: Job[],
): Promise<Rate[]> {
  const labelled = labelTrials(jobs ?? (await listJobs(workspace)), workspace.settings);
  const labels = new Map<PolicyIdentity, PolicyIdentity>();
  for (const { policy, trials } of labelled)
    for (const trial of trials) labels.set(trial.policy, policy);
  const labelOf = (trial: Trial): PolicyIdentity => labels.get(trial.policy) ?? trial.policy;
  const trials = labelled.flatMap((each) => each.trials);
  const policies = await currentPolicies(workspace, trials);
  const harnesses = await currentHarnesses(workspace, trials);
  const harnessOf = (trial: Trial): HarnessRef | undefined =>
    trial.harness && harnesses.get(harnessKey(trial.harness));

  const rates: Rate[] = [];
  for (const [task, own] of await trialsByTask(workspace, tasks, trials)) {
    await pauseNowAndThen();
    const known = own.filter((trial) => !trial.harness || harnessOf(trial)).sort(newestFirst);
    const groups = groupBy(known, (trial) =>
      trial.harness
        ? `${labelOf(trial).name}\0${harnessOf(trial)?.path ?? ""}`
        : labelOf(trial).name,
    );
    for (const group of groups.values()) {
      const harness = harnessOf(group[0]);
      const isCurrent = (trial: Trial): boolean =>
        trial.task.hash === task.hash &&
        trial.policy.hash === policies.get(trial.policy.name) &&
        trial.harness?.hash === harness?.hash;
      const current = withoutRepeats(group.filter(isCurrent));
      const newest = current[0] ?? group[0];
      const { name, setup } = labelOf(newest);
      // An older trial names a command's model with all its arguments.
      const command = programOf(newest.policy.name);
      rates.push({
        task,
        policy: { ...newest.policy, name, setup, ...(command && { model: programName(command) }) },
        harness,
        ...statisticsOf(current, workspace.settings.band),
        trials: current,
        staleTrials: group.filter((trial) => !isCurrent(trial)),
      });
    }
  }
  return rates.sort(
    (a, b) =>
      compareText(a.task.path, b.task.path) ||
      compareText(a.policy.name, b.policy.name) ||
      compareText(a.harness?.path ?? "", b.harness?.path ?? ""),
  );
}

/** Takes a label, or a policy that is about to add rollouts of its own. */
export function isRateOf(rate: Rate, policy: string | PolicyIdentity): boolean {
  return typeof policy === "string"
    ? rate.policy.name === policy
    : isSameSetup(rate.policy, policy);
}

function newestFirst(a: Trial, b: Trial): number {
  return compareText(b.startedAt, a.startedAt);
}

/**
 * Keeps one of the trials that share a draw, or that are copies of each other: the newest, unless
 * only an older one has a reward.
 */
function withoutRepeats(trials: Trial[]): Trial[] {
  return [
    ...groupBy(trials, (trial) => trial.draw ?? `${trial.name} ${trial.startedAt}`).values(),
  ].map((repeats) => repeats.find((trial) => trial.reward !== null) ?? repeats[0]);
}

/**
 * A trial belongs to the task at its path. If that task has moved, or was a proposal, it belongs
 * to the task of the same content.
 */
async function trialsByTask(
  workspace: Workspace,
  tasks: RatedTask[],
  trials: Trial[],
): Promise<Map<TaskRef, Trial[]>> {
  const refs = tasks.map((task) => taskRef(workspace, task));
  const byPath = new Map(refs.map((ref) => [ref.path, ref]));
  const byHash = groupBy(refs, (ref) => ref.hash);
  const moved = new Set<string>();
  const strays = trials.filter(({ task }) => !byPath.has(task.path) && byHash.has(task.hash));
  for (const place of new Set(strays.map((trial) => trial.task.path))) {
    const folder = workspace.resolve(place);
    if (isDraft(workspace, folder) || !(await exists(path.join(folder, TASK_FILE))))
      moved.add(place);
  }
  const owned = new Map<TaskRef, Trial[]>(refs.map((ref) => [ref, []]));
  for (const trial of trials) {
    const { task, checksum } = trial;
    // Another tool's trial counts only once an import has matched it.
    if (checksum !== undefined && !task.hash) continue;
    const twins = moved.has(task.path) ? byHash.get(task.hash) : undefined;
    const owner =
      byPath.get(task.path) ?? twins?.find(({ name }) => name === task.name) ?? twins?.[0];
    if (owner) owned.get(owner)?.push(trial);
  }
  return owned;
}

function isDraft(workspace: Workspace, folder: string): boolean {
  return isInside(workspace.stateFolder("proposals"), folder);
}

/** The hash that each policy's name stands for now. Where that cannot be told, its newest one. */
async function currentPolicies(
  workspace: Workspace,
  trials: Trial[],
): Promise<Map<string, string>> {
  const hashes = new Map<string, string>();
  for (const own of groupBy(trials, (trial) => trial.policy.name).values()) {
    const { policy } = own.reduce((a, b) => (newestFirst(a, b) > 0 ? b : a));
    const plan = await planPolicy({ name: policy.name, origin: "workspace" }, workspace).catch(
      () => undefined,
    );
    hashes.set(policy.name, plan?.identity.name === policy.name ? plan.identity.hash : policy.hash);
  }
  return hashes;
}

function harnessKey({ path: place, name }: HarnessRef): string {
  return `${place}\0${name}`;
}

/** Where each harness that was run is now, and its hash there. One that is gone is left out. */
async function currentHarnesses(
  workspace: Workspace,
  trials: Trial[],
): Promise<Map<string, HarnessRef>> {
  const current = new Map<string, HarnessRef>();
  const used = groupBy(
    trials
      .filter((trial) => trial.harness)
      .sort(newestFirst)
      .flatMap((trial) => trial.harness ?? []),
    harnessKey,
  );
  const accepted = await subfolders(workspace.resolve("harnesses"));
  const loaded = new Map<string, Promise<HarnessRef>>();
  const harnessAt = (folder: string): Promise<HarnessRef> => {
    const known = loaded.get(folder) ?? refOf(workspace, folder);
    loaded.set(folder, known);
    return known;
  };
  for (const [key, [{ path: place, name, hash: hashThen }]] of used) {
    const then = workspace.resolve(place);
    // A draft's rollouts carry over to the harness that it became.
    const stays = !isDraft(workspace, then) && (await exists(then));
    // Where its name was taken, that harness got a number.
    const heirs = accepted.filter((folder) => path.basename(folder).startsWith(name));
    const found = await Promise.all((stays ? [then] : heirs).map(harnessAt));
    const now =
      found.find(({ hash }) => hash === hashThen) ??
      found.find((each) => stays || each.name === name);
    if (now) current.set(key, now);
  }
  return current;
}

async function refOf(workspace: Workspace, folder: string): Promise<HarnessRef> {
  const { loadHarness } = await import("../../harness/load");
  const hash = (await loadHarness(folder).catch(() => undefined))?.hash ?? "";
  return { path: workspace.relative(folder), name: path.basename(folder), hash };
}
