import type { Alignment } from "../../extension/core/runs/views/compare";
import type { StepView } from "../../extension/core/runs/views/step-view";
import type { Call } from "../shared/host/messages";
import type { RolloutView } from "../shared/rollouts/step-row";

export type Side = "left" | "right";

export type CompareView = Alignment & Record<Side, RolloutView>;

export interface CompareContract {
  view: CompareView;
  calls: {
    /** Gives the two steps of the row at that index. */
    row: Call<number, Partial<Record<Side, StepView>>>;
    open: Call<{ side: Side; step?: number }>;
  };
}
