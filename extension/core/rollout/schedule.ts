import { setMaxListeners } from "node:events";
import { type Job, sortTrials } from "../runs/jobs/jobs";
import { resumeCommand } from "../runs/jobs/resume-command";
import { placeInBand, rewardsOf, sum } from "../runs/rates/statistics";
import type { Trial } from "../runs/jobs/trials";
import { saveJob } from "../runs/jobs/write-job";
import { formatScore } from "../runs/wording";
import type { Task } from "../task/task";
import type { Failure } from "../errors/errors";
import { groupBy } from "../util/group";
import { once, type Operation, settleAll } from "../util/operation";
import { formatDuration } from "../runs/wording";
import { isDooming, waitForEngine } from "./outage";
import { type JobSetting, runTrial } from "./trial";

/** With fewer, not even a run of losses is clearly below the default band. */
const FIRST_WAVE = 6;
const SAVE_EVERY_MS = 2000;

/** One task's trials within the job. */
interface Lane {
  task: Task;
  trials: Trial[];
  /** The indexes that are still to run. */
  open: number[];
}

/** Runs the trials that a job lacks. The job is already saved as running. */
export class Schedule {
  private readonly lanes: Lane[];
  private readonly began = Date.now();
  private readonly stop = new AbortController();
  private readonly operation: Operation;
  private doneNow = 0;
  private savedAt = Date.now();
  private doom: Failure | undefined;
  /** Any error may mean that the engine is gone. The trials that start next share one wait for it. */
  private recover: (() => Promise<void>) | undefined;
  private fault: { error: unknown } | undefined;

  constructor(
    private readonly setting: JobSetting,
    tasks: Task[],
    { signal, report }: Operation,
  ) {
    const { job, host } = setting;
    this.operation = { signal: AbortSignal.any([signal, this.stop.signal]), report };
    // Each episode listens for a cancel, and many may run at once.
    setMaxListeners(0, this.operation.signal);
    const earlier = groupBy(job.trials, (trial) => trial.task.path);
    this.lanes = tasks.map((task) => {
      const trials = earlier.get(host.workspace.relative(task.folder)) ?? [];
      const taken = new Set(trials.map((trial) => trial.index));
      const all = Array.from({ length: job.plan.trials }, (_, index) => index);
      return { task, trials, open: all.filter((index) => !taken.has(index)) };
    });
    job.plannedTrials = job.trials.length + sum(this.lanes.map((lane) => lane.open.length));
  }

  async run(): Promise<Job> {
    const { job, onJob } = this.setting;
    try {
      onJob?.(job);
      this.report("Starting");
      await settleAll(job.plan.band ? this.lanes.map((lane) => this.adapt(lane)) : this.startAll());
      job.status = "finished";
    } catch (error) {
      job.status = "stopped";
      const message = `The job has stopped. To go on: ${resumeCommand(job)}`;
      this.operation.report({ type: "note", message });
      throw this.fault ? this.fault.error : error;
    } finally {
      await saveJob(job);
    }
    return { ...job, trials: sortTrials(job.trials) };
  }

  /** Every task's first trial comes before any second one, so a stopped job covers them evenly. */
  private startAll(): Promise<unknown>[] {
    return this.lanes
      .flatMap((lane) => lane.open.map((index) => ({ lane, index })))
      .sort((a, b) => a.index - b.index)
      .map(({ lane, index }) => this.start(lane, index));
  }

  /** Judges only whole waves: the quickest episodes of a wave are no fair sample of it. */
  private async adapt(lane: Lane): Promise<void> {
    const { job, host } = this.setting;
    const share = Math.ceil(host.jobs / this.lanes.length);
    while (lane.open.length && job.plan.band) {
      if (placeInBand(rewardsOf(lane.trials), job.plan.band) !== "unsure") break;
      const wave = lane.open.splice(0, Math.max(2, share, FIRST_WAVE - lane.trials.length));
      const trials = await settleAll(wave.map((index) => this.start(lane, index)));
      if (!rewardsOf(trials).length) break;
    }
    job.plannedTrials -= lane.open.length;
  }

  private start(lane: Lane, index: number): Promise<Trial> {
    const { job, host } = this.setting;
    const { task } = lane;
    return host.withSlot(async () => {
      this.operation.signal.throwIfAborted();
      try {
        if (!this.doom) await this.recover?.();
        const trial = await runTrial(
          this.setting,
          { task, index, doom: this.doom },
          this.operation,
        );
        this.learnFrom(trial, task);
        lane.trials.push(trial);
        job.trials.push(trial);
        this.doneNow++;
        const score =
          trial.reward === null ? "error" : `reward ${formatScore(trial.reward, trial)}`;
        this.report(`${task.name}: ${score}`);
        await this.saveNowAndThen();
        return trial;
      } catch (error) {
        // A result could not be saved, as on a full disk. More rollouts would be wasted.
        if (!this.operation.signal.aborted) this.fault = { error };
        this.stop.abort();
        throw error;
      }
    });
  }

  private learnFrom({ failure }: Trial, task: Task): void {
    if (!failure) return;
    if (isDooming(failure)) this.doom = failure;
    this.recover ??= once(async () => {
      const doom = await waitForEngine(this.setting.host, task, this.operation);
      this.doom ??= doom;
      this.recover = undefined;
    });
  }

  private async saveNowAndThen(): Promise<void> {
    if (Date.now() - this.savedAt < SAVE_EVERY_MS) return;
    this.savedAt = Date.now();
    await saveJob(this.setting.job);
  }

  private report(news: string): void {
    const { trials, plannedTrials: total, plan } = this.setting.job;
    const left = total - trials.length;
    const seconds = ((Date.now() - this.began) / 1000 / this.doneNow) * left;
    // Until every slot has turned over, the pace says little.
    const isSteady = left > 0 && this.doneNow >= this.setting.host.jobs;
    const time = `, ${plan.band ? "at most" : "about"} ${formatDuration(seconds)} left`;
    const message = news + (isSteady ? time : "");
    this.operation.report({ type: "progress", done: trials.length, total, message });
  }
}
