import type { Task } from "../../task/task";
import type { RolloutWithSteps } from "../measure/rollouts";
import type { Design, RigRecord, Route, TargetResult, Symptom } from "../record";
import type { Skip } from "../journal";

/** A person's answer to an earlier proposal. */
export interface Revision {
  comment: string;
  /** That proposal's harness.json and hook files as they now stand, by name. */
  files: Record<string, string>;
}

/** What a designer is told before each round. */
export interface DesignInput extends Pick<RigRecord, "target" | "policy" | "diagnosis" | "rounds"> {
  task: Task;
  /** The turns that an episode has without a harness. */
  maxSteps: number;
  baseline: RolloutWithSteps[];
  /** Another policy's rollouts, where the diagnosis is made from those. */
  studied?: RolloutWithSteps[];
  /** The side of the target that the baseline lies on. */
  side: TargetResult["outcome"];
  /** The first rollouts of the last round. */
  latest: RolloutWithSteps[];
  /** Tasks that a Chain may add, with their paths in the workspace. */
  others: { task: Task; path: string }[];
  revision?: Revision;
  /** The way that a Stage can follow. The first call plays it in containers. */
  findRoute: () => Promise<Route>;
}

/** A `Skip` where it has no further candidate. `diagnosis` holds the designer's own findings. */
export type DesignResult = { diagnosis?: Symptom[] } & ({ design: Design } | Skip);
