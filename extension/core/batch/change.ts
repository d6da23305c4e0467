import type { DecisionKind } from "../review/decisions";

/** What can become of a task between two deliveries. */
export const CHANGE_TITLES = {
  fixed: "Fixed",
  "still-wrong": "Still wrong",
  "newly-wrong": "Newly wrong",
  "rejected-before": "Rejected before",
  unconfirmed: "Edited, not yet shown to be fixed",
  "no-fault": "No known fault",
};

export type Change = keyof typeof CHANGE_TITLES;

export const CHANGES = Object.keys(CHANGE_TITLES) as [Change, ...Change[]];

export interface Delivered {
  change: Change;
  /** Unset for a task that the earlier delivery did not have. */
  before?: {
    path: string;
    decision: DecisionKind | "waiting";
    note?: string;
    rules: string[];
    isEdited: boolean;
  };
}
