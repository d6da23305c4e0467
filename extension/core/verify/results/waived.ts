// A gold that a person has let pass is another thing than one that every check gave.
// Pages use this too, so it imports nothing that needs Node.
import type { Verification } from "./verdict";

/** How many waivers a gold verdict rests on. Any other verdict rests on none. */
export function waiversBehind({
  verdict,
  checks,
}: Pick<Verification, "verdict" | "checks">): number {
  const findings = verdict === "gold" ? checks.flatMap((check) => check.findings) : [];
  return findings.filter(({ waiver }) => waiver).length;
}

/** "flagged", "gold", or "gold with 2 waivers". */
export function verdictInWords(verification: Pick<Verification, "verdict" | "checks">): string {
  return withWaivers(verification.verdict, waiversBehind(verification));
}

export function withWaivers(verdict: string, count = 0): string {
  return count ? `${verdict} with ${count} ${count === 1 ? "waiver" : "waivers"}` : verdict;
}
