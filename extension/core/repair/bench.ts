// What the repairs of one command share. The workspace is read once, however many tasks there are.
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import path from "node:path";
import type { Runtime } from "../environment/runtime";
import { subfolderNames } from "../files/files";
import { copyTree } from "../files/tree";
import type { Writer } from "../propose/writer";
import { homeOf } from "../review/proposals/folders";
import { type Job, listJobs } from "../runs/jobs/jobs";
import type { Trial } from "../runs/jobs/trials";
import type { Task } from "../task/task";
import { TaskTracker } from "../task/tracker";
import { groupBy } from "../util/group";
import { onlyEvents, type Operation } from "../util/operation";
import { withJobs } from "../verify/experiment/wins";
import type { KeptProbe } from "../verify/probes/probe";
import { readRecord } from "../verify/results/store";
import type { Verification } from "../verify/results/verdict";
import { Waivers } from "../verify/results/waivers";
import { verifyTask } from "../verify/verify";
import type { Workspace } from "../workspace/workspace";

/** No repair takes this long, so scratch files of this age are those of a killed one. */
const ABANDONED_MS = 7 * 24 * 3600_000;

export interface Rollout extends Trial {
  /** Its job and its trial. */
  label: string;
}

/** Among the proposals, where no copy is taken for a task. */
export function repairsFolder(workspace: Workspace, name: string): string {
  return path.join(homeOf(workspace, ".repairs"), name);
}

export class Bench {
  private readonly rollouts: Map<string, Rollout[]>;

  private constructor(
    readonly runtime: Runtime,
    /** Set where the user named a model. */
    readonly writer: Writer | undefined,
    readonly tracker: TaskTracker,
    readonly waivers: Waivers,
    private readonly jobs: Job[],
    private readonly scratch: string,
  ) {
    const all = jobs.flatMap(({ name, trials }) =>
      trials.map((trial) => ({ ...trial, label: `${name}/${trial.name}` })),
    );
    this.rollouts = groupBy(all, ({ task }) => tracker.contentHash(task.hash));
  }

  /** Its copies last as long as `work`. */
  static async use<T>(
    { runtime, writer }: { runtime: Runtime; writer?: Writer },
    work: (bench: Bench) => Promise<T>,
  ): Promise<T> {
    const { workspace } = runtime;
    const home = repairsFolder(workspace, "scratch");
    await workspace.ignoreStateInGit();
    await mkdir(home, { recursive: true });
    for (const name of await subfolderNames(home))
      if (Date.now() - parseInt(name) > ABANDONED_MS) await discard(path.join(home, name));
    const scratch = await mkdtemp(path.join(home, `${Date.now()}-`));
    try {
      const [tracker, jobs] = [await TaskTracker.read(workspace), await listJobs(workspace)];
      const waivers = await Waivers.read(workspace, tracker);
      const bench = new Bench(runtime, writer, tracker, waivers, jobs, scratch);
      return await withJobs(workspace, jobs, () => work(bench));
    } finally {
      await discard(scratch);
    }
  }

  get workspace(): Workspace {
    return this.runtime.workspace;
  }

  /** A writable copy of `source`, in a folder of that name. */
  async copy(source: string, name: string): Promise<string> {
    const folder = path.join(await mkdtemp(path.join(this.scratch, "copy-")), name);
    await copyTree(source, folder);
    return folder;
  }

  discardCopy(copy: string): Promise<void> {
    return discard(path.dirname(copy));
  }

  /** What is stored for the content is not run again. `probes` are for a copy, which has none kept. */
  verify(folder: string, operation: Operation, probes?: KeptProbe[]): Promise<Verification> {
    const { runtime, waivers, jobs } = this;
    const quiet = onlyEvents(operation, "log", "note");
    return verifyTask(runtime, folder, { probes }, quiet, { waivers, jobs });
  }

  /** Has the model audit a task that none has audited. Gives its verification, if it did. */
  async audit(task: Task, model: string, operation: Operation): Promise<Verification | undefined> {
    const { runtime, writer, waivers, jobs } = this;
    if (!writer || (await readRecord(this.workspace, task.hash))?.audit?.key) return undefined;
    const { auditRequest } = await import("../propose/audit/auditor");
    const options = { audit: auditRequest(writer, model) };
    return verifyTask(runtime, task.folder, options, operation, { waivers, jobs });
  }

  /** On the task as it is, and as it was before earlier edits. */
  rolloutsOf({ folder, hash }: Task): Rollout[] {
    const earlier = this.tracker.at(folder)?.earlier.map((state) => state.hash) ?? [];
    return [...new Set([hash, ...earlier])].flatMap((one) => this.rollouts.get(one) ?? []);
  }
}

/** A copy with a read-only folder in it must not fail the work that it served. */
export async function discard(folder: string): Promise<void> {
  await rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
