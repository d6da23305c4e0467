/** Six digits, so that a reward just short of a win never reads as 1. */
export function formatReward(reward: number): string {
  return String(Number(reward.toPrecision(6)));
}
