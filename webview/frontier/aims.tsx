import type { VNode } from "preact";
import type { MaskName } from "../../extension/core/forge/actions";
import type { Plan } from "../../extension/core/forge/plan/plan";
import { Dropdown, NumberField } from "../shared/ui/controls";
import type { Aims, FrontierView } from "./host";

export interface AimsProps {
  view: FrontierView;
  aims: Aims;
  change: (changes: Aims) => void;
}

export interface PlanProps extends AimsProps {
  plan: Plan;
}

export const MASK_TITLES: Record<MaskName, string> = {
  "few-shot": "Few-shot",
  "self-instruct": "Self-Instruct",
  "evol-depth": "Evol, depth",
  "evol-breadth": "Evol, breadth",
};

export function AimFields({ view, aims, change }: AimsProps): VNode {
  const masks = Object.entries(MASK_TITLES) as [MaskName, string][];
  /** Without a range, it takes a whole number from 1. */
  const field = (
    aim: "target" | "width" | "count" | "tokenBudget",
    label: string,
    placeholder: string,
    range?: [number, number],
  ): VNode => (
    <NumberField
      label={label}
      value={aims[aim]}
      placeholder={placeholder}
      range={range ?? [1, Infinity]}
      kind={range ? "share" : "count"}
      onChange={(value) => change({ [aim]: value })}
    />
  );
  return (
    <div class="row aims">
      {aims.policy !== undefined && (
        <Dropdown
          label="Policy"
          value={aims.policy}
          options={view.policies.map(({ name, label }) => [name, label])}
          onChange={(policy) => change({ policy })}
        />
      )}
      {field("target", "Target rate", String(view.usual.target), [0, 1])}
      {field("width", "Width", String(view.usual.width), [0.01, 10])}
      {field("count", "Count", "all")}
      {field("tokenBudget", "Token budget", "none")}
      <Dropdown<"actions" | "components">
        label="Method"
        value={aims.method ?? "actions"}
        options={[
          ["actions", "Actions"],
          ["components", "Components"],
        ]}
        // The pins and bans of one method mean nothing to the other.
        onChange={(method) =>
          method !== (aims.method ?? "actions") &&
          change({ method, mask: undefined, pins: [], bans: [] })
        }
      />
      {aims.method !== "components" && (
        <Dropdown<MaskName | "all">
          label="Actions"
          value={aims.mask ?? "all"}
          options={[["all", "All six"], ...masks]}
          onChange={(mask) => change({ mask: mask === "all" ? undefined : mask })}
        />
      )}
    </div>
  );
}
