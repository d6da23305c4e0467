import type { LaneStep } from "../../../extension/core/runs/views/lanes";
import type { StepView } from "../../../extension/core/runs/views/step-view";
import type { TrajectoryView } from "../../../extension/core/runs/views/trajectory-view";

/** Enough of a step for a list and a chart. A page asks for the rest when the step is selected. */
export interface StepRow extends LaneStep, Pick<StepView, "source"> {
  copied?: true;
  tokens?: number;
}

/** A rollout without the text of its steps. */
export interface RolloutView extends Omit<TrajectoryView, "steps"> {
  title: string;
  isRunning: boolean;
  steps: StepRow[];
}
