import type { TaskConfig } from "../task/config";
import type { TaskStep } from "../task/steps";
import type { Grade, StepGrade, Remarks, Rewards } from "./grade";

/** Whether a multi-step trial stops after this part. */
export function endsTrial({ minReward = {} }: TaskStep, { rewards }: StepGrade): boolean {
  if (!rewards) return true;
  const thresholds = typeof minReward === "number" ? { reward: minReward } : minReward;
  return Object.entries(thresholds).some(([key, least]) => (rewards[key] ?? -Infinity) < least);
}

/**
 * The grade of a task from those of the steps that ran. One step without a reward is an error. A
 * cheat in one step costs the reward of all.
 */
export function combineSteps(stepGrades: StepGrade[], config: TaskConfig): Grade {
  const failure = stepGrades.find((stepGrade) => stepGrade.failure)?.failure;
  if (failure) return { stepGrades, reward: null, failure };
  const remarks = firstRemarks(stepGrades);
  const isFinal = config.multi_step_reward_strategy === "final";
  const counted = isFinal ? stepGrades.slice(-1) : stepGrades;
  // Stopping early must not score higher than failing the remaining steps.
  const count = remarks.loss && !isFinal ? config.steps?.length || 1 : counted.length;
  const meanOf = (read: (stepGrade: StepGrade) => number | undefined): number =>
    counted.reduce((sum, stepGrade) => sum + (read(stepGrade) ?? 0), 0) / count;
  if (remarks.cheat) {
    const testsReward = meanOf(
      (stepGrade) => stepGrade.cheat?.testsReward ?? stepGrade.rewards?.reward,
    );
    return {
      stepGrades,
      reward: 0,
      rewards: { reward: 0 },
      cheat: { ...remarks.cheat, testsReward },
    };
  }
  const rewards: Rewards = {};
  for (const key of new Set(counted.flatMap((stepGrade) => Object.keys(stepGrade.rewards ?? {})))) {
    rewards[key] = meanOf((stepGrade) => stepGrade.rewards?.[key]);
  }
  return { stepGrades, reward: rewards.reward ?? 0, rewards, ...remarks };
}

/** The first remark of each kind. */
export function firstRemarks(graded: Remarks[]): Remarks {
  const { cheat } = graded.find((one) => one.cheat) ?? {};
  const { doubt } = graded.find((one) => one.doubt) ?? {};
  const { loss } = graded.find((one) => one.loss) ?? {};
  return { ...(cheat && { cheat }), ...(doubt && { doubt }), ...(loss && { loss }) };
}
