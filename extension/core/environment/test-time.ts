/** Altered work may hang the tests. They count as failed at ten times their usual run. */
export function testTimeLimit(usualSec: number): number {
  return Math.max(60, Math.ceil(10 * usualSec));
}
