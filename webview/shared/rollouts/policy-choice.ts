import type { PolicyIdentity } from "../../../extension/core/policy/policy";

/** A policy that has runs, whose rates a page can show. */
export interface PolicyChoice extends Pick<PolicyIdentity, "name" | "kind"> {
  label: string;
}
