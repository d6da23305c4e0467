import type { PolicyIdentity } from "../../policy/policy";
import type { Task } from "../../task/task";
import type { RolloutWithSteps } from "../measure/rollouts";
import type { Call, Design, Round, TargetResult, Symptom } from "../record";
import type { Target } from "../target";

/** A person's answer to an earlier proposal. */
export interface Revision {
  comment: string;
  /** That proposal's harness.json and hook files as they now stand, by name. */
  files: Record<string, string>;
}

/** What a designer is told before each round. */
export interface DesignInput {
  task: Task;
  target: Target;
  /** The policy that candidates are measured with. */
  policy: PolicyIdentity;
  /** The turns that an episode has without a harness. */
  maxSteps: number;
  baseline: RolloutWithSteps[];
  /** Another policy's rollouts, where the diagnosis is made from those. */
  studied?: RolloutWithSteps[];
  /** The side of the target that the baseline lies on. */
  side: TargetResult["outcome"];
  diagnosis: Symptom[];
  rounds: Round[];
  /** The first rollouts of the last round. */
  latest: RolloutWithSteps[];
  /** Tasks that a Chain may add, with their paths in the workspace. */
  others: { task: Task; path: string }[];
  revision?: Revision;
}

export type DesignResult = {
  /** The designer's own findings. */
  diagnosis?: Symptom[];
} & (
  | { design: Design }
  /** It has no further candidate. */
  | { design?: undefined; reason: string }
);

export interface Designer {
  /** It reports each call of a model to `onCall` as it ends, so that a cancel loses no count. */
  design(
    input: DesignInput,
    onCall: (call: Omit<Call, "round">) => Promise<void>,
  ): Promise<DesignResult>;
}
