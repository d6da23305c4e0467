// Keeps served episodes as trials of ordinary jobs.
import pLimit from "p-limit";
import type { JobPlan } from "../../runs/jobs/records";
import type { Statistics } from "../../runs/rates/statistics";
import type { Trial } from "../../runs/jobs/trials";
import { createJob, type OwnJob, saveJob } from "../../runs/jobs/write-job";
import { kindOf } from "../../errors/causes";
import type { Workspace } from "../../workspace/workspace";

/** A job's trials stay in memory until it is closed, and a server may run for weeks. */
const EPISODES_PER_JOB = 1000;
const SAVE_EVERY_MS = 2000;

interface OpenJob {
  job: OwnJob;
  running: number;
  /** Episodes so far, by the task's path. */
  counts: Map<string, number>;
}

/** Of all recorded episodes, whichever job holds them. */
export interface ServedTotals extends Pick<
  Statistics,
  "errors" | "errorCauses" | "cheats" | "doubts"
> {
  episodes: number;
}

export class Journal {
  /** The folders of all jobs so far. */
  readonly jobs: string[] = [];
  readonly tally: ServedTotals = { episodes: 0, errors: 0, errorCauses: {}, cheats: 0, doubts: 0 };
  private current?: OpenJob;
  private savedAt = 0;
  private readonly inTurn = pLimit(1);

  constructor(
    private readonly workspace: Workspace,
    private readonly plan: JobPlan,
  ) {}

  async record(task: string, run: (job: OwnJob, index: number) => Promise<Trial>): Promise<Trial> {
    const open = await this.inTurn(() => this.admit());
    const index = open.counts.get(task) ?? 0;
    open.counts.set(task, index + 1);
    let trial: Trial;
    try {
      trial = await run(open.job, index);
      open.job.trials.push(trial);
    } finally {
      open.running--;
      await this.inTurn(() => this.save(open));
    }
    this.count(trial);
    return trial;
  }

  close(): Promise<void> {
    return this.inTurn(() => this.retire());
  }

  private count({ failure, cheat, doubt }: Trial): void {
    const { tally } = this;
    tally.episodes++;
    if (cheat) tally.cheats++;
    if (doubt) tally.doubts++;
    if (!failure) return;
    const { cause } = kindOf(failure);
    tally.errors++;
    tally.errorCauses[cause] = (tally.errorCauses[cause] ?? 0) + 1;
  }

  private async admit(): Promise<OpenJob> {
    if ((this.current?.job.plannedTrials ?? 0) >= EPISODES_PER_JOB) await this.retire();
    if (!this.current) {
      const job = await createJob(this.workspace, this.plan);
      this.jobs.push(job.folder);
      this.current = { job: { ...job, plannedTrials: 0 }, running: 0, counts: new Map() };
    }
    this.current.running++;
    this.current.job.plannedTrials++;
    return this.current;
  }

  private async retire(): Promise<void> {
    const open = this.current;
    this.current = undefined;
    if (open) await this.save(open);
  }

  private async save(open: OpenJob): Promise<void> {
    if (open.running && Date.now() - this.savedAt < SAVE_EVERY_MS) return;
    if (open !== this.current && !open.running) open.job.status = "finished";
    this.savedAt = Date.now();
    await saveJob(open.job);
  }
}
