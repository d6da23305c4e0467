// Trials as the Rigger reads them.
import { isPass, sumKnown } from "../../runs/rates/statistics";
import { readTrajectory } from "../../runs/trajectory/read";
import { callsOf, type CallView } from "../../runs/views/calls";
import type { Trial } from "../../runs/jobs/trials";
import type { Workspace } from "../../workspace/workspace";
import { type FiringCount, type Rollout, type Scored, scored } from "../record";

/** A rollout with the agent's calls. */
export type RolloutWithSteps = Scored & { turns: CallView[] };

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
      const trajectory = await readTrajectory(folder).catch(() => undefined);
      const steps = trajectory?.steps ?? [];
      const own = steps.filter((step) => step.source === "agent" && !step.is_copied_context);
      // Another tool's trial has no count of its own.
      return { ...rollout, steps: rollout.steps || own.length, turns: callsOf(steps) };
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
