import { withAction } from "../../../webview/shared/editor-actions";
import { decisiveCheck } from "../../core/use-cases/verdicts";
import type { Catalog } from "../../core/use-cases/catalog/catalog";
import type { Verdict } from "../../core/verify/results/verdict";
import { COLORS, SPINNER } from "../ui/tree";
import type { Icon } from "../ui/row";

export type VerdictState = Verdict | "stale" | "not verified" | "verifying" | "unreadable";

export const VERDICT_ICONS: Record<VerdictState, Icon> = {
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

export function verdictStateOf(catalog: Catalog, folder: string): VerdictState {
  if (catalog.verifying.has(folder)) return "verifying";
  const verification = catalog.verifications.get(folder);
  if (verification && !verification.isStale) return verification.verdict;
  if (catalog.tasks.holding(folder)?.failure) return "unreadable";
  return verification ? "stale" : "not verified";
}

/** The reason for that state, in a sentence or two. */
export function explainVerdict(catalog: Catalog, folder: string): string {
  const verification = catalog.verifications.get(folder);
  const failure = catalog.tasks.holding(folder)?.failure;
  if (failure) return withAction(`${failure.message} ${failure.remedy}`, failure.action);
  if (!verification) return "It has not been verified.";
  const { isStale, caveat = "" } = verification;
  if (isStale) return caveat;
  const check = decisiveCheck(verification);
  return `${check ? `${check.name}: ${check.message}` : "Every check ran and passed."} ${caveat}`.trim();
}
