import type { TaskConfig } from "../task/config";
import type { TaskPart } from "../task/parts";
import type { Grade, LegGrade, Remarks, Rewards } from "./grade";

/** Whether a multi-step trial stops after this part. */
export function endsTrial({ minReward = {} }: TaskPart, { rewards }: LegGrade): boolean {
  if (!rewards) return true;
  const thresholds = typeof minReward === "number" ? { reward: minReward } : minReward;
  return Object.entries(thresholds).some(([key, least]) => (rewards[key] ?? -Infinity) < least);
}

/**
 * The grade of a task from those of the parts that ran. One part without a reward is an error. A
 * cheat in one part costs the reward of all.
 */
export function combineLegs(legs: LegGrade[], config: TaskConfig): Grade {
  const failure = legs.find((leg) => leg.failure)?.failure;
  if (failure) return { legs, reward: null, failure };
  const remarks = firstRemarks(legs);
  const isFinal = config.multi_step_reward_strategy === "final";
  const counted = isFinal ? legs.slice(-1) : legs;
  // Stopping early must not score higher than failing the remaining parts.
  const count = remarks.loss && !isFinal ? config.steps?.length || 1 : counted.length;
  const meanOf = (read: (leg: LegGrade) => number | undefined): number =>
    counted.reduce((sum, leg) => sum + (read(leg) ?? 0), 0) / count;
  if (remarks.cheat) {
    const testsReward = meanOf((leg) => leg.cheat?.testsReward ?? leg.rewards?.reward);
    return { legs, reward: 0, rewards: { reward: 0 }, cheat: { ...remarks.cheat, testsReward } };
  }
  const rewards: Rewards = {};
  for (const key of new Set(counted.flatMap((leg) => Object.keys(leg.rewards ?? {})))) {
    rewards[key] = meanOf((leg) => leg.rewards?.[key]);
  }
  return { legs, reward: rewards.reward ?? 0, rewards, ...remarks };
}

/** The first remark of each kind. */
export function firstRemarks(graded: Remarks[]): Remarks {
  const { cheat } = graded.find((one) => one.cheat) ?? {};
  const { doubt } = graded.find((one) => one.doubt) ?? {};
  const { loss } = graded.find((one) => one.loss) ?? {};
  return { ...(cheat && { cheat }), ...(doubt && { doubt }), ...(loss && { loss }) };
}
