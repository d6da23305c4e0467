import type { PolicyIdentity } from "../../policy/policy";
import type { Attempt } from "../../review/proposals/proposal";
import type { Task } from "../../task/task";
import type { RolloutWithSteps } from "../measure/rollouts";
import type { Design, Round, TargetResult, Symptom } from "../record";
import type { Skip } from "../journal";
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

/** A `Skip` where it has no further candidate. `diagnosis` holds the designer's own findings. */
export type DesignResult = { diagnosis?: Symptom[] } & ({ design: Design } | Skip);

/** It reports each call of a model to `onAttempt` as it ends, so that a cancel loses no count. */
export type Designer = (
  input: DesignInput,
  onAttempt: (attempt: Attempt) => Promise<void>,
) => Promise<DesignResult>;
