// Trials as the Rigger reads them.
import { agentSteps } from "../../runs/views/compare";
import { isPass, sumKnown } from "../../runs/rates/statistics";
import type { StepView } from "../../runs/views/step-view";
import { readTrajectoryView } from "../../runs/views/trajectory-view";
import type { Trial } from "../../runs/jobs/trials";
import type { Workspace } from "../../workspace/workspace";
import { type FiringCount, type Rollout, type Scored, scored } from "../record";

/** A rollout with the agent's steps. */
export type RolloutWithSteps = Scored & { turns: StepView[] };

export function rolloutOf(
  workspace: Workspace,
  trial: Trial,
  firings: FiringCount[] = [],
): Rollout {
  return {
    trial: workspace.relative(trial.folder),
    reward: trial.reward,
    failure: trial.failure,
    cheat: trial.cheat,
    doubt: trial.doubt,
    loss: trial.loss,
    steps: trial.steps ?? 0,
    ranOutOfSteps: trial.ending === "max-steps",
    tokens: sumKnown([trial.promptTokens, trial.completionTokens]),
    firings,
  };
}

/** A rollout whose job has since been deleted still counts, without its steps. */
export function observe(workspace: Workspace, rollouts: Rollout[]): Promise<RolloutWithSteps[]> {
  return Promise.all(
    scored(rollouts).map(async (rollout) => {
      const folder = workspace.resolve(rollout.trial);
      const view = await readTrajectoryView(folder).catch(() => undefined);
      const turns = agentSteps(view?.steps ?? []);
      // Another tool's trial has no count of its own.
      return { ...rollout, steps: rollout.steps || turns.length, turns };
    }),
  );
}

/** Leaves out cheats: they show neither an honest win nor a habit that loses. */
export function winsAndLosses<T extends Scored>(rollouts: T[]): { wins: T[]; losses: T[] } {
  const honest = rollouts.filter(({ cheat }) => !cheat);
  return {
    wins: honest.filter(({ reward }) => isPass(reward)),
    losses: honest.filter(({ reward }) => !isPass(reward)),
  };
}
