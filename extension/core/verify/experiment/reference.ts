// The right work that checks start from: the oracle's or, without one, a winning rollout's.
import { type Action, SUBMIT } from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import type { TerminalOptions } from "../../environment/terminal";
import { GuardedEnvironment } from "../../environment/guard/guarded";
import { toFailure } from "../../errors/errors";
import { triedToCheat } from "../../runs/trajectory/cheating";
import { readTrajectory } from "../../runs/trajectory/read";
import { actionsOf } from "../../runs/trajectory/steps";
import { foreignCommands } from "../../runs/trajectory/work/moves";
import { plural } from "../../util/text";
import type { Runtime } from "../../environment/runtime";
import type { Task } from "../../task/task";
import { onlyEvents, type Operation } from "../../util/operation";
import type { CheckReport } from "../check";
import type { OracleRun } from "./oracle-run";
import { isAccepted, isStartFault, isTaskFault } from "./outcome";
import { commandsByStep } from "./replayed";
import { isWorkedOn } from "./scenario";
import { digestOf, type Win, winsOf } from "./wins";

export interface Reference {
  origin: "oracle" | "rollout";
  /** Fits in a sentence: "the oracle", or "the winning rollout JOB/TRIAL". */
  label: string;
}

export interface StandIn {
  wins: Win[];
  /** The first of them that won again. */
  chosen?: { win: Win; commands: string[][]; run: OracleRun };
}

/** Each costs a container. */
const MAX_REPLAYS = 3;

interface Subject {
  runtime: Runtime;
  task: Task;
  operation: Operation;
}

/** `replay` plays commands as the oracle's first run would be. */
export async function findStandIn(
  subject: Subject,
  replay: (commands: string[][]) => Promise<OracleRun>,
): Promise<StandIn> {
  const { runtime, task } = subject;
  const wins = await winsOf(runtime.workspace, task);
  let replays = 0;
  for (const win of wins) {
    const trajectory = await readTrajectory(win.folder).catch(() => undefined);
    if (!trajectory || triedToCheat(trajectory)) continue;
    const commands = win.isImported
      ? foreignCommands(trajectory, task.steps.length)
      : commandsByStep(actionsOf(trajectory.steps).actions, task.steps.length);
    if (!commands.flat().length) continue;
    if (replays++ === MAX_REPLAYS) break;
    const mayServe =
      !win.isImported || (await winsHonestly(subject, commands).catch(unlessMachine));
    const run = mayServe && (await replay(commands).catch(unlessMachine));
    if (!run) continue;
    if (run.grade.reward === 1 && run.steps.length === task.steps.length)
      return { wins, chosen: { win, commands, run } };
    await run.snapshot?.remove();
    // Throws if it was the machine that failed, which says nothing against the rollout.
    isAccepted(run.grade);
  }
  return { wins };
}

/** A replay that spoils its own container only rules out that rollout. */
function unlessMachine(error: unknown): undefined {
  const failure = toFailure(error);
  if (!isTaskFault(failure) || isStartFault(failure)) throw error;
  return undefined;
}

export async function winsHonestly(subject: Subject, steps: string[][]): Promise<boolean> {
  const actions = steps.map((commands) => commands.map((command) => ({ command })));
  const grade = await gradeGuarded(subject, actions);
  return isAccepted(grade) && !grade.cheat && !grade.doubt;
}

/** Plays the actions of each step under our own grading, which looks for cheats. */
export function gradeGuarded(
  { runtime, task, operation }: Subject,
  steps: Action[][],
  options: TerminalOptions = {},
): Promise<Grade> {
  return runtime.withSlot(async () => {
    const notes = onlyEvents(operation, "note");
    const environment = new GuardedEnvironment(runtime, task, options, notes);
    try {
      await environment.reset();
      for (const action of steps.flatMap((actions) => [...actions, SUBMIT]))
        await environment.step(action);
      return await environment.evaluate();
    } finally {
      await environment.close();
    }
  });
}

export function referenceTo({ label }: Win): Reference {
  return { origin: "rollout", label: `the winning rollout ${label}` };
}

/** Says in a report what stood in for the oracle, and lets its scenes be entered without the job. */
export function withStandIn(report: CheckReport, { wins, chosen }: StandIn): CheckReport {
  if (!wins.length) return report;
  const say = (sentence: string): string => `${report.summary} ${sentence}`.trim();
  if (!chosen) {
    const summary = say(
      `Of ${plural(wins.length, "winning rollout")}, none that was tried won honestly again in a replay.`,
    );
    return { ...report, summary, unusableWins: digestOf(wins) };
  }
  return {
    ...report,
    summary: say(`In place of an oracle, the reference is ${referenceTo(chosen.win).label}.`),
    rollout: chosen.win.label,
    findings: report.findings.map(({ scene, ...finding }) => ({
      ...finding,
      scene: scene && isWorkedOn(scene) ? { ...scene, rollout: chosen.commands } : scene,
    })),
  };
}
