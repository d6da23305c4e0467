// Where each lineage stands in training, kept on disk.
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { EnvwrightError } from "../../errors/errors";
import { withLock } from "../../files/lock";
import type { TaskReference } from "../../task/tracker";
import { plural } from "../../util/text";
import type { Workspace } from "../../workspace/workspace";
import { type Admission, type Gate, isRefusal, type Refusal } from "../gate";
import { type Lineage, lineageFrom, type LineageTask } from "./lineage";
import { PositionFile } from "./position-file";
import {
  currentTask,
  type Position,
  START,
  type Tally,
  type Update,
  withRewards,
  workOn,
} from "./scheduler";

export interface ScheduledTask extends LineageTask, Partial<Omit<Refusal, "ground">> {
  /** The gate keeps a barred task from training, for `reason`. */
  state: "cleared" | "current" | "waiting" | "passed-over" | "barred";
}

export interface ScheduleStatus {
  /** The path of the task to train on. In a finished lineage, of its last task that is not barred. */
  task: string;
  name: string;
  generation: number;
  finished: boolean;
  /** False until the first reward. */
  started: boolean;
  /** Updates on this task so far, and the rewards that wait for a full batch. */
  updates: number;
  pending: number;
  /** Why the lineage seems stuck, and what to do. Null if it does not. */
  stall: string | null;
  tasks: ScheduledTask[];
  /** What the gate says of the task to train on. */
  warnings: string[];
  /** The latest updates, oldest first. */
  history: Update[];
}

export interface Report extends Tally {
  /** The task that earned the rewards. By default the current one. */
  task?: TaskReference;
}

type Answers = Map<LineageTask, Admission | Refusal>;

/** The schedule of one lineage. It passes over the tasks that `admit` refuses. */
export class Schedule {
  constructor(
    private readonly gate: Gate,
    private readonly root: TaskReference,
    private readonly admit: (task: TaskReference) => Promise<Admission | Refusal>,
  ) {}

  /** The task to train on. Undefined once the lineage is finished. */
  async next(): Promise<Admission | undefined> {
    const { lineage, file } = await this.open();
    return (await this.current(lineage, await file.read(), new Map()))?.admission;
  }

  /** With the gate's answer for every task. */
  async status(): Promise<ScheduleStatus> {
    const { lineage, file } = await this.open();
    const answers: Answers = new Map();
    for (const task of lineage) answers.set(task, await this.admit(task));
    return this.statusOf(lineage, await file.read(), answers);
  }

  /**
   * Rewards for a task that the lineage has left behind, or has not reached, are not `counted`.
   * A server reports every episode, so the gate is asked only as far as the current task.
   */
  report(report: Report): Promise<ScheduleStatus & { counted: boolean }> {
    return this.locked(async ({ lineage, file }) => {
      const { tracker } = await this.gate.snapshot.current();
      const answers: Answers = new Map();
      let position = await file.read();
      const { task } = (await this.current(lineage, position, answers)) ?? {};
      const counted = !!task && (!report.task || tracker.find(report.task)?.path === task.path);
      if (counted) {
        position = withRewards(position, task, report, this.gate.workspace.settings.schedule);
        await file.write(position);
      }
      return { ...(await this.statusOf(lineage, position, answers)), counted };
    });
  }

  /** The task that a trainer means, also by a name or path that it had when it was handed out. */
  async member(given: string): Promise<TaskReference> {
    const { workspace, snapshot } = this.gate;
    const [{ lineage }, { tracker }] = [await this.open(), await snapshot.current()];
    const paths = [given, workspace.locate(given)].map(
      (place) => tracker.find({ path: workspace.relative(place) })?.path,
    );
    const wasCalled = (task: LineageTask): boolean =>
      !!tracker.find(task)?.earlier.some((state) => path.posix.basename(state.path) === given);
    const found =
      lineage.find((task) => paths.includes(task.path)) ??
      lineage.find(({ name }) => name === given) ??
      lineage.find(wasCalled);
    if (found) return found;
    const message = `${given} is not in the lineage of ${lineage[0].name}.`;
    const remedy = 'Give the "task" that the schedule handed out.';
    throw new EnvwrightError("not-in-lineage", message, remedy);
  }

  reset(): Promise<void> {
    return this.locked(({ file }) => file.write(START));
  }

  private async open(): Promise<{ lineage: Lineage; file: PositionFile }> {
    const snapshot = await this.gate.snapshot.current();
    const lineage = await lineageFrom(snapshot, this.root);
    const file = await PositionFile.of(this.gate.workspace, snapshot.tracker, lineage[0].path);
    return { lineage, file };
  }

  private async locked<T>(
    work: (opened: { lineage: Lineage; file: PositionFile }) => Promise<T>,
  ): Promise<T> {
    const opened = await this.open();
    const folder = path.dirname(opened.file.file);
    // The first reward: from now on, the tasks must be followed through moves.
    if (await mkdir(folder, { recursive: true }))
      await (await this.gate.snapshot.current()).tracker.save();
    return withLock(folder, () => work(opened));
  }

  private async current(
    lineage: LineageTask[],
    position: Position,
    answers: Answers,
  ): Promise<{ task: LineageTask; admission: Admission } | undefined> {
    const task = currentTask(lineage, position);
    if (!task) return undefined;
    const admission = answers.get(task) ?? (await this.admit(task));
    answers.set(task, admission);
    if (!isRefusal(admission)) return { task, admission };
    const others = lineage.filter((each) => each !== task);
    return this.current(others, position, answers);
  }

  private async statusOf(
    lineage: Lineage,
    position: Position,
    answers: Answers,
  ): Promise<ScheduleStatus> {
    const { workspace } = this.gate;
    const current = await this.current(lineage, position, answers);
    const tasks = lineage.map((task): ScheduledTask => {
      const answer = answers.get(task);
      if (answer && isRefusal(answer))
        return { ...task, state: "barred", reason: answer.reason, action: answer.action };
      if (task === current?.task) return { ...task, state: "current" };
      if (position.cleared.includes(task.path)) return { ...task, state: "cleared" };
      return { ...task, state: task.generation < position.generation ? "passed-over" : "waiting" };
    });
    const shown = current?.task ?? tasks.findLast(({ state }) => state !== "barred") ?? lineage[0];
    const { updates, pending } = workOn(shown, position);
    const isStalled = current && updates >= workspace.settings.schedule.stall_after;
    return {
      task: shown.path,
      name: shown.name,
      generation: shown.generation,
      finished: !current,
      started: position.history.length > 0 || position.current !== undefined,
      updates,
      pending: pending.count,
      stall: isStalled ? describeStall(workspace, shown, position, updates) : null,
      tasks,
      warnings: current?.admission.warnings ?? [],
      history: position.history,
    };
  }
}

function describeStall(
  { settings: { schedule } }: Workspace,
  task: LineageTask,
  { history }: Position,
  updates: number,
): string {
  const latest = history.slice(-schedule.stall_after);
  const mean = latest.reduce((total, update) => total + update.mean, 0) / latest.length;
  const advice = latest.every((update) => update.mean === 0)
    ? "No rollout scores, so it teaches nothing: check that it is fair, or ease it with a harness."
    : "Train on, ease it with a harness, or lower schedule.threshold.";
  return `${task.name} has held the lineage for ${plural(updates, "update")}, lately at a mean reward of ${mean.toFixed(2)}. ${advice}`;
}
