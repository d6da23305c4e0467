import { decisiveCheck, type Verdict } from "../../core/verify/results/verdict";
import type { Catalog } from "../projects/catalog";
import { COLORS, type Icon, SPINNER } from "../ui/tree";

/** What is known of a task now. An edit makes any verdict `stale`. */
export type Standing = Verdict | "stale" | "not verified" | "verifying" | "unreadable";

export const STANDING_ICONS: Record<Standing, Icon> = {
  gold: ["pass-filled", COLORS.good],
  partial: ["pass", COLORS.good],
  flagged: ["warning", COLORS.warning],
  failed: ["error", COLORS.bad],
  error: ["question", COLORS.warning],
  unreadable: ["error", COLORS.bad],
  stale: ["history"],
  "not verified": ["circle-large-outline", COLORS.muted],
  verifying: SPINNER,
};

export function standingOf(catalog: Catalog, folder: string): Standing {
  if (catalog.verifying.has(folder)) return "verifying";
  const verification = catalog.verifications.get(folder);
  if (verification && !verification.isStale) return verification.verdict;
  if (catalog.tasks.holding(folder)?.failure) return "unreadable";
  return verification ? "stale" : "not verified";
}

/** The reason for a standing, in a sentence or two. */
export function explainStanding(catalog: Catalog, folder: string): string {
  const verification = catalog.verifications.get(folder);
  const failure = catalog.tasks.holding(folder)?.failure;
  if (failure) return `${failure.message} ${failure.remedy}`;
  if (!verification) return "It has not been verified.";
  if (verification.isStale) return "It has changed since it was verified.";
  const check = decisiveCheck(verification);
  return check ? `${check.name}: ${check.message}` : "Every check ran and passed.";
}
