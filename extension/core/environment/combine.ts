import type { TaskConfig } from "../task/config";
import type { TaskPart } from "../task/parts";
import type { Grade, LegGrade, Rewards } from "./grade";

/** Whether a multi-step trial stops after this part. */
export function endsTrial({ minReward = {} }: TaskPart, { rewards }: LegGrade): boolean {
  if (!rewards) return true;
  const thresholds = typeof minReward === "number" ? { reward: minReward } : minReward;
  return Object.entries(thresholds).some(([key, least]) => (rewards[key] ?? -Infinity) < least);
}

/** The grade of a task from those of the parts that ran. One part without a reward is an error. */
export function combineLegs(legs: LegGrade[], config: TaskConfig): Grade {
  const failure = legs.find((leg) => leg.failure)?.failure;
  if (failure) return { legs, reward: null, failure };
  const counted = config.multi_step_reward_strategy === "final" ? legs.slice(-1) : legs;
  const rewards: Rewards = {};
  for (const key of new Set(counted.flatMap((leg) => Object.keys(leg.rewards ?? {})))) {
    rewards[key] =
      counted.reduce((sum, leg) => sum + (leg.rewards?.[key] ?? 0), 0) / counted.length;
  }
  return { legs, reward: rewards.reward ?? 0, rewards };
}
