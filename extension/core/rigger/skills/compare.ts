import * as z from "zod";
import type { ModelAccess } from "../../model/open";
import type { PolicyIdentity } from "../../policy/policy";
import { readSkills, WITH_SKILLS } from "../../policy/skills";
import { parsePolicy, type PolicySpec } from "../../policy/spec";
import type { EpisodeHost } from "../../rollout/host";
import { runJob } from "../../rollout/job";
import { openPolicy } from "../../rollout/open-policy";
import { statisticsOf } from "../../runs/rates/statistics";
import type { Trial } from "../../runs/jobs/trials";
import type { Task } from "../../task/task";
import { TaskTracker } from "../../task/tracker";
import { CAUSES } from "../../errors/causes";
import { EnvwrightError } from "../../errors/errors";
import type { Operation } from "../../util/operation";
import type { Workspace } from "../../workspace/workspace";
import { type Gain, gainOf } from "./gain";
import { withoutSkills } from "./learn";

export const HELD_OUT_TRIALS = 5;

/** A policy's result on held-out tasks. Errors are counted apart from the rate. */
export const heldOutResultSchema = z.object({
  passRate: z.number().nullable(),
  interval: z.tuple([z.number(), z.number()]).nullable(),
  wins: z.number(),
  count: z.number(),
  errors: z.number(),
  /** These three are missing from older records. */
  errorCauses: z.partialRecord(z.enum(CAUSES), z.number()).optional(),
  cheats: z.number().optional(),
  doubts: z.number().optional(),
  meanSteps: z.number().nullable(),
});

export type HeldOutResult = z.infer<typeof heldOutResultSchema>;

export interface CompareRequest {
  tasks: Task[];
  policy: PolicySpec;
  access?: ModelAccess;
  /** For each task, on each side. */
  trials?: number;
  seed?: number;
}

export interface Comparison {
  policy: PolicyIdentity;
  skills: number;
  /** Tasks that a skill was learned from, and so are not held out. */
  leftOut: string[];
  without: HeldOutResult;
  with: HeldOutResult;
  /** Null where a side has no rate. */
  gain: Gain | null;
  tasks: { path: string; without: HeldOutResult; with: HeldOutResult }[];
}

export function heldOutResultOf({ settings }: Workspace, trials: Trial[]): HeldOutResult {
  return heldOutResultSchema.parse(statisticsOf(trials, settings.band));
}

export function skillVariant({ text, origin }: PolicySpec, hasSkills: boolean): PolicySpec {
  return parsePolicy((hasSkills ? WITH_SKILLS : "") + withoutSkills(text), origin);
}

/** Splits off the tasks that a skill came from, and their copies. Throws if no other is left. */
export async function heldOutAmong(
  workspace: Workspace,
  given: Task[],
): Promise<{ tasks: Task[]; leftOut: string[] }> {
  const folders = given.map(({ folder }) => folder);
  const tracker = await TaskTracker.read(workspace, folders);
  const sources = (await readSkills(workspace)).flatMap(({ task, taskHash: hash }) => {
    if (task === undefined) return [];
    return [hash, tracker.find({ path: workspace.relative(task), hash })?.hash];
  });
  const tasks = given.filter(({ hash }) => !sources.includes(hash));
  if (!tasks.length) {
    throw new EnvwrightError(
      "not-held-out",
      "Skills were learned from these very tasks, so a gain on them would show nothing.",
      "Name other tasks to measure on.",
    );
  }
  const seen = given.filter((task) => !tasks.includes(task));
  return { tasks, leftOut: seen.map(({ folder }) => workspace.relative(folder)) };
}

/** Runs held-out tasks without the workspace's skills and with them, on the same seeds. */
export async function compareSkills(
  host: EpisodeHost,
  request: CompareRequest,
  operation: Operation,
): Promise<Comparison> {
  const { workspace } = host;
  const { access, trials = HELD_OUT_TRIALS, seed = 0 } = request;
  const plain = await openPolicy(skillVariant(request.policy, false), workspace, access);
  const skilled = await openPolicy(skillVariant(request.policy, true), workspace, access);
  const { tasks, leftOut } = await heldOutAmong(workspace, request.tasks);
  const before = await runJob(host, { tasks, policy: plain, trials, seed }, operation);
  const after = await runJob(host, { tasks, policy: skilled, trials, seed }, operation);
  const sides = (counts: (trial: Trial) => boolean): Pick<Comparison, "without" | "with"> => ({
    without: heldOutResultOf(workspace, before.trials.filter(counts)),
    with: heldOutResultOf(workspace, after.trials.filter(counts)),
  });
  const total = sides(() => true);
  return {
    policy: plain.identity,
    skills: (await readSkills(workspace)).length,
    leftOut,
    ...total,
    gain: gainOf(total.without, total.with),
    tasks: tasks.map(({ folder }) => {
      const path = workspace.relative(folder);
      return { path, ...sides((trial) => trial.task.path === path) };
    }),
  };
}
