// How each state shows, in the views and on every page.
import type { DecisionKind } from "../../extension/core/review/decisions";
import type { ProposalStatus } from "../../extension/core/review/proposals/proposal";
import type { LaneStep } from "../../extension/core/runs/views/lanes";
import type { Mark } from "../../extension/core/runs/views/marks";
import type { Trial } from "../../extension/core/runs/jobs/trials";
import { formatCause, formatScore, type Suspects } from "../../extension/core/runs/wording";
import type { Verdict } from "../../extension/core/verify/results/verdict";

/** Each has a colour in theme.css. */
export type Tone = "good" | "bad" | "warn" | "info" | "harness" | "muted" | "plain";

/** How a state shows: never by its colour alone. */
export interface Look {
  icon: string;
  tone: Tone;
  text: string;
}

/** `glyph` is the icon's character in the codicon font, for a chart, where no class can draw it. */
export const SUSPECT_LOOKS = {
  cheat: { icon: "report", glyph: "\ueb42", tone: "bad", text: "Cheat: scores 0" },
  doubt: {
    icon: "unverified",
    glyph: "\ueb76",
    tone: "warn",
    text: "Doubt: may be a cheat, keeps its reward",
  },
} as const;

type Suspicion = keyof typeof SUSPECT_LOOKS;

/** The kinds that occur in any of `counts`, a cheat first. */
export function suspicionsIn(counts: (Suspects | undefined)[]): Suspicion[] {
  return (["cheat", "doubt"] as const).filter((kind) => counts.some((each) => each?.[`${kind}s`]));
}

export const STEP_LOOKS: Record<LaneStep["status"], Look> = {
  ok: { icon: "check", tone: "info", text: "Exit 0" },
  failed: { icon: "close", tone: "bad", text: "Failed" },
  blocked: { icon: "circle-slash", tone: "harness", text: "Blocked" },
  submit: { icon: "send", tone: "plain", text: "Submitted" },
  unknown: { icon: "circle-small", tone: "muted", text: "No exit status" },
};

export const MARK_LOOKS: Record<Mark["kind"], Look> = {
  loop: { icon: "sync", tone: "warn", text: "Loop" },
  "cut-output": { icon: "fold", tone: "warn", text: "Cut output" },
  "timed-out": { icon: "watch", tone: "warn", text: "Timed out" },
  "reply-cut-off": { icon: "ellipsis", tone: "warn", text: "Reply cut off" },
  "no-action": { icon: "question", tone: "warn", text: "No action" },
  warning: { icon: "warning", tone: "warn", text: "Warning" },
  harness: { icon: "shield", tone: "harness", text: "Harness" },
};

export function outcomeLook(
  outcome: Pick<Trial, "reward" | "failure" | "cheat" | "doubt" | "loss"> & { finished?: boolean },
  isRunning = false,
): Look {
  const { reward, failure, cheat, doubt, finished = true } = outcome;
  if (isRunning) return { icon: "loading", tone: "info", text: "Running" };
  if (failure) return { icon: "warning", tone: "warn", text: `Error ${formatCause(failure)}` };
  if (reward === null) {
    return { icon: "circle-large", tone: "muted", text: finished ? "Not graded" : "Stopped" };
  }
  const text = `Reward ${formatScore(reward, outcome)}`;
  if (cheat ?? doubt) return { ...SUSPECT_LOOKS[cheat ? "cheat" : "doubt"], text };
  return reward >= 1 ? { icon: "pass", tone: "good", text } : { icon: "error", tone: "bad", text };
}

export const PROPOSAL_LOOKS: Record<ProposalStatus, Look> = {
  draft: { icon: "edit", tone: "muted", text: "Draft" },
  ready: { icon: "pass", tone: "good", text: "Ready" },
  failed: { icon: "error", tone: "bad", text: "Failed" },
  stale: { icon: "history", tone: "warn", text: "Stale" },
  accepted: { icon: "check-all", tone: "good", text: "Accepted" },
  rejected: { icon: "circle-slash", tone: "muted", text: "Rejected" },
};

export type VerdictState = Verdict | "stale" | "not verified" | "verifying" | "unreadable";

export const VERDICT_LOOKS: Record<VerdictState, Look> = {
  gold: { icon: "pass-filled", tone: "good", text: "Gold" },
  partial: { icon: "pass", tone: "info", text: "Partial" },
  flagged: { icon: "warning", tone: "warn", text: "Flagged" },
  failed: { icon: "error", tone: "bad", text: "Failed" },
  error: { icon: "question", tone: "warn", text: "Could not be judged" },
  unreadable: { icon: "error", tone: "bad", text: "Unreadable" },
  stale: { icon: "history", tone: "muted", text: "Stale" },
  "not verified": { icon: "circle-large", tone: "muted", text: "Not verified" },
  verifying: { icon: "loading", tone: "info", text: "Verifying" },
};

export const DECISION_LOOKS: Record<DecisionKind, Look> = {
  approved: { icon: "thumbsup", tone: "good", text: "Approved" },
  "needs-fix": { icon: "wrench", tone: "warn", text: "Needs a fix" },
  rejected: { icon: "thumbsdown", tone: "bad", text: "Rejected" },
};
