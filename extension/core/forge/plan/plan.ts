import type { RatedPolicy } from "../../propose/measure/rates";
import type { Suspects } from "../../runs/wording";
import type {
  ActionName,
  ActionScore,
  Direction,
  Frontier,
  MaskName,
  Projection,
} from "../actions";
import type { Calibration } from "../measure/refit";
import type { SkillTag } from "../skills";
import type { Selection, SolverName } from "../solver/problem";

export interface MeasuredRate extends Suspects {
  rate: number;
  /** Both unset where a file gave the rate without a count. */
  trials?: number;
  interval?: [number, number];
}

export interface Exclusion {
  kind: "unprobed" | "stale" | "failed" | "unreadable" | "banned";
  message: string;
}

/** A task that could be rewritten. */
export interface Seed {
  /** The folder's name; its path where two share a name; or the name in a rates file. */
  task: string;
  /** Relative to the workspace. Unset where only a rates file knows the task. */
  path?: string;
  /** Unset where the task has no current rate. */
  measured?: MeasuredRate;
  skills: SkillTag[];
  /** An estimate of what one ready child costs. */
  tokens: number;
  excluded?: Exclusion;
}

export interface PlanRequest {
  /** In place of the settings' target rate and width. */
  target?: number;
  width?: number;
  /** Default: every eligible task, or as many as the token budget pays for. */
  count?: number;
  /** Take fewer than `count` where the token budget does not pay for all. */
  orFewer?: boolean;
  /** How many children should have each skill. */
  cover?: Record<string, number>;
  /** How far a target may be missed. Default: any distance, at a cost. */
  maxSlack?: number;
  mask?: MaskName;
  /** Allows only this action. */
  action?: ActionName;
  tokenBudget?: number;
  /** Each of these tasks is chosen, with that action, whatever the mask and the bans. */
  pins?: { task: string; action: ActionName }[];
  /** An action on one task, an action on all tasks, or a whole task. */
  bans?: { task?: string; action?: ActionName }[];
  solver?: SolverName;
  timeLimitSec?: number;
}

export interface Choice extends ActionScore {
  task: string;
  path?: string;
  projection: Projection;
  direction: Direction;
  measured: number;
  /** Why this action won, in words. */
  why: string;
  skills: { keep: string[]; add: string[]; drop: string[] };
  tokens: number;
}

export interface PlannedTask extends Seed {
  /** All six, best first; none where the task has no current rate. */
  scores: (ActionScore & { allowed: boolean })[];
  chosen?: ActionName;
}

export interface Coverage {
  skill: string;
  target: number;
  covered: number;
  slack: number;
  /** How many eligible tasks could give a child with this skill. */
  available: number;
}

export interface Baseline {
  mask: MaskName;
  status: Selection["status"];
  /** Null where the baseline has no plan. */
  objective: number | null;
}

/** All that a plan needs from the workspace. */
export interface PlanInput {
  seeds: Seed[];
  frontier: Frontier;
  /** Whose rates these are. Unset for a rates file, and where nothing has run. */
  policy?: RatedPolicy;
  /** Where the frontier's shifts come from. Unset or without pairs, they are the paper's. */
  calibration?: Calibration;
}

export interface Plan extends Omit<PlanInput, "seeds"> {
  status: Selection["status"];
  /** Null where there is no plan; `problem` then says why. */
  objective: number | null;
  optimal: boolean;
  /** The most by which a better plan could beat this one. */
  gap: number | null;
  problem?: { message: string; remedy: string; unmet: string[] };
  /** Null where sorting was enough. */
  solver: SolverName | null;
  choices: Choice[];
  tasks: PlannedTask[];
  coverage: Coverage[];
  baselines: Baseline[];
  tokens: number;
}
