// What agents typed to win a task, for a harness to stage or to let through.
import { triedToCheat } from "../../runs/trajectory/cheating";
import { readTrajectory } from "../../runs/trajectory/read";
import { REPLACE_TEXT, REPLACE_TEXT_FUNCTION } from "../../runs/trajectory/work/file-tools";
import { workOf } from "../../runs/trajectory/work/moves";
import { type ScriptCommand, splitScript } from "../../task/shell";
import type { Task } from "../../task/task";
import type { Workspace } from "../../workspace/workspace";
import { scoredTrials, type Win } from "./wins";

const MOST_WINS = 20;

export interface TypedWin extends Win {
  /** The commands of each step of the task. */
  steps: ScriptCommand[][];
}

/** The newest honest wins of the plain task, without those that only follow its oracle. */
export async function typedWins(workspace: Workspace, task: Task): Promise<TypedWin[]> {
  const wins: TypedWin[] = [];
  for (const win of await scoredTrials(workspace, task)) {
    if (wins.length === MOST_WINS) break;
    const trajectory = await readTrajectory(win.folder).catch(() => undefined);
    if (!trajectory || win.suspicion || triedToCheat(trajectory)) continue;
    if (trajectory.head.extra?.envwright?.withSolution) continue;
    const { moves } = workOf(trajectory, task.steps.length);
    const steps = task.steps.map((_, index) =>
      moves
        .filter(({ stepIndex }) => stepIndex === index)
        .flatMap(({ command }) => splitScript(standingAlone(command))),
    );
    if (moves.length) wins.push({ ...win, steps });
  }
  return wins;
}

/** A function that a Stage left in the agent's shell could not be carried into an image. */
function standingAlone(command: string): string {
  return command.includes(`${REPLACE_TEXT} `)
    ? `(\n${REPLACE_TEXT_FUNCTION}\n${command}\n)`
    : command;
}
