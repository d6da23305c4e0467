// Figures in words, the same in the terminal, the editor and its pages. It imports nothing of Node.
import type { Spending, Statistics } from "./statistics";

export function formatDuration(seconds: number): string {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function formatTokens(count: number | null): string {
  return count === null ? "unknown" : Math.round(count).toLocaleString("en-US");
}

export function formatCost(usd: number | null): string {
  return usd === null ? "unknown" : `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

export function formatSpending({ promptTokens, completionTokens, costUsd }: Spending): string {
  const tokens =
    (promptTokens ?? completionTokens) === null
      ? "unknown"
      : `${formatTokens(promptTokens)} in, ${formatTokens(completionTokens)} out`;
  return `Tokens: ${tokens}. Cost: ${formatCost(costUsd)}.`;
}

/** Such as "0.60 (3/5, 0.23–0.88)". */
export function formatRate({
  passRate,
  wins,
  count,
  interval,
}: Pick<Statistics, "passRate" | "wins" | "count" | "interval">): string {
  if (passRate === null) return "no result";
  const range = interval ? `, ${interval.map((end) => end.toFixed(2)).join("–")}` : "";
  return `${passRate.toFixed(2)} (${wins}/${count}${range})`;
}
