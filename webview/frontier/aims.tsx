import type { VNode } from "preact";
import type { MaskName } from "../../extension/core/forge/actions";
import { Dropdown, NumberField } from "../shared/ui/controls";
import type { Aims, FrontierView } from "./contract";

export interface AimsProps {
  aims: Aims;
  change: (changes: Aims) => void;
}

export const MASK_TITLES: Record<MaskName, string> = {
  "few-shot": "Few-shot",
  "self-instruct": "Self-Instruct",
  "evol-depth": "Evol, depth",
  "evol-breadth": "Evol, breadth",
};

export function AimFields({ view, aims, change }: AimsProps & { view: FrontierView }): VNode {
  const masks = Object.entries(MASK_TITLES) as [MaskName, string][];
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
      <NumberField
        label="Target rate"
        value={aims.target}
        placeholder={String(view.usual.target)}
        range={[0, 1]}
        onChange={(target) => change({ target })}
      />
      <NumberField
        label="Width"
        value={aims.width}
        placeholder={String(view.usual.width)}
        range={[0.01, 10]}
        onChange={(width) => change({ width })}
      />
      <NumberField
        label="Count"
        value={aims.count}
        placeholder="all"
        range={[1, Infinity]}
        whole
        onChange={(count) => change({ count })}
      />
      <NumberField
        label="Token budget"
        value={aims.tokenBudget}
        placeholder="none"
        range={[1, Infinity]}
        whole
        onChange={(tokenBudget) => change({ tokenBudget })}
      />
      <Dropdown<MaskName | "all">
        label="Actions"
        value={aims.mask ?? "all"}
        options={[["all", "All six"], ...masks]}
        onChange={(mask) => change({ mask: mask === "all" ? undefined : mask })}
      />
    </div>
  );
}
