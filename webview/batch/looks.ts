import type { Change, Quality, RowFinding, RowVerdict } from "../../extension/core/use-cases/batch";
import { type Look, type Tone, VERDICT_LOOKS } from "../shared/looks";

export const ROW_LOOKS: Record<RowVerdict | "verifying", Look> = {
  ...VERDICT_LOOKS,
  unverified: VERDICT_LOOKS["not verified"],
};

export const QUALITY_LOOKS: Record<Quality, Omit<Look, "icon">> = {
  gold: { tone: "good", text: "Gold" },
  weak: { tone: "warn", text: "Weak" },
  unfair: { tone: "warn", text: "Unfair" },
  broken: { tone: "bad", text: "Broken" },
  flaky: { tone: "warn", text: "Flaky" },
  exposed: { tone: "harness", text: "Exposed" },
  partial: { tone: "info", text: "Partial" },
};

export const CHANGE_LOOKS: Record<Change, Omit<Look, "text">> = {
  fixed: { icon: "check", tone: "good" },
  "still-wrong": { icon: "history", tone: "warn" },
  "newly-wrong": { icon: "error", tone: "bad" },
  "rejected-before": { icon: "thumbsdown", tone: "bad" },
  unconfirmed: { icon: "edit", tone: "info" },
  "no-fault": { icon: "circle-small", tone: "muted" },
};

/** A finding has the colour of the share that it counts towards. */
export function toneOfKind(kind: RowFinding["kind"]): Tone {
  return kind && kind !== "style" ? QUALITY_LOOKS[kind].tone : "muted";
}
