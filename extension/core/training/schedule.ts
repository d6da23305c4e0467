// Where each lineage stands in training, kept on disk.
import { mkdir } from "node:fs/promises";
import path from "node:path";
import { withLock } from "../files/lock";
import { EnvwrightError, toFailure } from "../errors/errors";
import { readJson, unlessMissing, writeJson } from "../files/files";
import { plural } from "../util/text";
import { hashText } from "../files/tree";
import type { Workspace } from "../workspace/workspace";
import type { Lineage, LineageTask } from "./lineage";
import {
  currentTask,
  type Position,
  positionSchema,
  START,
  type Tally,
  type Update,
  withRewards,
  workOn,
} from "./scheduler";

export interface Standing {
  /** The path of the task to train on. In a finished lineage, of its last task. */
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
  tasks: (LineageTask & { state: "cleared" | "current" | "waiting" | "passed-over" })[];
  /** The latest updates, oldest first. */
  history: Update[];
}

export interface Report extends Tally {
  /** The path of the task that earned the rewards. By default the current one. */
  task?: string;
}

function positionFile(workspace: Workspace, [root]: Lineage): string {
  const folder = `${root.name}-${hashText(root.path).slice(0, 8)}`;
  return path.join(workspace.stateFolder("schedules"), folder, "position.json");
}

async function readPosition(file: string): Promise<Position> {
  try {
    return (await unlessMissing(readJson(file, positionSchema))) ?? START;
  } catch (error) {
    const failure = toFailure(error);
    const remedy = `${failure.remedy} To start the lineage again: envwright schedule ROOT --reset`;
    throw EnvwrightError.from({ ...failure, remedy });
  }
}

export async function readStanding(workspace: Workspace, lineage: Lineage): Promise<Standing> {
  return standingOf(workspace, lineage, await readPosition(positionFile(workspace, lineage)));
}

/** Rewards for a task that the lineage has left behind, or has not reached, are not `counted`. */
export function reportRewards(
  workspace: Workspace,
  lineage: Lineage,
  report: Report,
): Promise<Standing & { counted: boolean }> {
  return alone(workspace, lineage, async (file) => {
    let position = await readPosition(file);
    const task = currentTask(lineage, position);
    const counted = task !== undefined && (report.task ?? task.path) === task.path;
    if (counted) {
      position = withRewards(position, task, report, workspace.settings.schedule);
      await writeJson(file, position);
    }
    return { ...standingOf(workspace, lineage, position), counted };
  });
}

export function resetSchedule(workspace: Workspace, lineage: Lineage): Promise<Standing> {
  return alone(workspace, lineage, async (file) => {
    await writeJson(file, START);
    return standingOf(workspace, lineage, START);
  });
}

async function alone<T>(
  workspace: Workspace,
  lineage: Lineage,
  work: (file: string) => Promise<T>,
): Promise<T> {
  const file = positionFile(workspace, lineage);
  await workspace.ignoreStateInGit();
  await mkdir(path.dirname(file), { recursive: true });
  return withLock(path.dirname(file), () => work(file));
}

function standingOf(workspace: Workspace, lineage: Lineage, position: Position): Standing {
  const current = currentTask(lineage, position);
  const shown = current ?? lineage.at(-1) ?? lineage[0];
  const { updates, pending } = workOn(shown, position);
  const stateOf = (task: LineageTask): Standing["tasks"][number]["state"] => {
    if (task === current) return "current";
    if (position.cleared.includes(task.path)) return "cleared";
    return task.generation < position.generation ? "passed-over" : "waiting";
  };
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
    tasks: lineage.map((task) => ({ ...task, state: stateOf(task) })),
    history: position.history,
  };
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
