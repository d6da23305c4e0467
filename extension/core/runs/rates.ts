import path from "node:path";
import type { PolicyIdentity } from "../policy/policy";
import { planPolicy } from "../policy/spec";
import { TASK_FILE } from "../task/config";
import type { Task } from "../task/task";
import { EnvwrightError } from "../workspace/errors";
import { exists, isInside, subfolders } from "../workspace/files";
import { groupBy } from "../workspace/group";
import { pauseNowAndThen } from "../workspace/operation";
import { compareText } from "../workspace/text";
import type { Workspace } from "../workspace/workspace";
import { type Job, listJobs } from "./jobs";
import { type HarnessRef, type TaskRef, taskRef } from "./records";
import { type Statistics, statisticsOf } from "./statistics";
import type { Trial } from "./trials";

export type RatedTask = Pick<Task, "folder" | "name" | "hash">;

/** One task under one policy and one harness. The figures cover only `trials`. */
export interface Rate extends Statistics {
  task: TaskRef;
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
  const trials = (jobs ?? (await listJobs(workspace)))
    .flatMap((job) => job.trials)
    .filter((trial) => trial.finished && trial.task.path);
  const policies = await currentPolicies(workspace, trials);
  const harnesses = await currentHarnesses(workspace, trials);
  const harnessOf = (trial: Trial): HarnessRef | undefined =>
    trial.harness && harnesses.get(harnessKey(trial.harness));

  const rates: Rate[] = [];
  for (const [task, own] of await trialsByTask(workspace, tasks, trials)) {
    await pauseNowAndThen();
    const known = own.filter((trial) => !trial.harness || harnessOf(trial)).sort(newestFirst);
    const groups = groupBy(known, (trial) =>
      trial.harness ? `${trial.policy.name}\0${harnessOf(trial)?.path ?? ""}` : trial.policy.name,
    );
    for (const group of groups.values()) {
      const harness = harnessOf(group[0]);
      const hash = policies.get(group[0].policy.name);
      const isCurrent = (trial: Trial): boolean =>
        trial.task.hash === task.hash &&
        trial.policy.hash === hash &&
        trial.harness?.hash === harness?.hash;
      const current = withoutRepeats(group.filter(isCurrent));
      rates.push({
        task,
        policy: (current[0] ?? group[0]).policy,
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
    const plan = await planPolicy(policy.name, workspace).catch(() => undefined);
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
  const { loadHarness } = await import("../harness/load");
  const hash = (await loadHarness(folder).catch(() => undefined))?.hash ?? "";
  return { path: workspace.relative(folder), name: path.basename(folder), hash };
}

/** The name under which the results of `spec` are kept, as `simulated:0.5` for `simulated:.50`. */
export async function policyNameOf(spec: string, workspace: Workspace): Promise<string> {
  return (await planPolicy(spec, workspace).catch(() => undefined))?.identity.name ?? spec;
}

/** The plain rates of `spec`. Without one, those of the one model policy that has runs. */
export async function ratesOfPolicy(
  workspace: Workspace,
  rates: Rate[],
  spec?: string,
): Promise<{ policy: string; rates: Rate[] }> {
  const plain = rates.filter((rate) => !rate.harness);
  const namesOf = (some: Rate[]): string[] => [...new Set(some.map((rate) => rate.policy.name))];
  const models = namesOf(plain.filter((rate) => rate.policy.kind === "model"));
  const onlyModel = models.length === 1 ? models[0] : undefined;
  const policy = spec === undefined ? onlyModel : await policyNameOf(spec, workspace);
  if (policy) return { policy, rates: plain.filter((rate) => rate.policy.name === policy) };
  const choices = namesOf(plain).join(", ");
  throw new EnvwrightError(
    "which-policy",
    models.length ? "Several model policies have runs." : "No model policy has run these tasks.",
    choices
      ? `Choose one with --policy. These have runs: ${choices}.`
      : 'Measure them first, as with "envwright run . --policy model:NAME -n 5".',
  );
}
