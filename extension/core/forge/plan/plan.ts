import * as z from "zod";
import type { RatedPolicy } from "../../propose/measure/rates";
import type { Suspects } from "../../runs/wording";
import type { RateJudgement } from "../../verify/earned/judge";
import {
  type Action,
  ACTION_NAMES,
  type ActionName,
  type ActionScore,
  type Frontier,
  MASK_NAMES,
  type MaskName,
} from "../actions";
import { COMPONENTS, type Costs, type Strengths } from "../components/components";
import type { Selected } from "../components/select";
import type { Calibration } from "../measure/refit";
import type { SkillTag } from "../skills";
import { type Selection, type SolverName, SOLVERS } from "../solver/problem";

export interface MeasuredRate extends Suspects {
  rate: number;
  /** Both unset where a file gave the rate without a count. */
  trials?: number;
  interval?: [number, number];
}

export interface Exclusion {
  kind: "unprobed" | "stale" | "failed" | "unreadable" | "banned" | "repair-first";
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
  /** Of editing each of its parts. Unset where only a rates file knows the task. */
  costs?: Costs;
  excluded?: Exclusion;
  /** Whether its rate is earned. Unset where it has no rollouts, or only a rates file knows the task. */
  judgement?: RateJudgement;
}

export const METHODS = ["actions", "components"] as const;

const action = z.enum(ACTION_NAMES);
const rule = z.object({ task: z.string(), action, component: z.enum(COMPONENTS) }).partial();

export const planRequestSchema = z
  .object({
    /** One of six actions for each task, which is the default, or the parts to edit and how strongly. */
    method: z.enum(METHODS),
    /** In place of the settings' target rate and width. */
    target: z.number().min(0).max(1),
    width: z.number().positive(),
    /** Default: every eligible task, or as many as the token budget pays for. */
    count: z.int().positive(),
    /** Take fewer than `count` where the token budget does not pay for all. */
    orFewer: z.boolean(),
    /** How many children should have each skill. */
    cover: z.record(z.string(), z.number().min(0)),
    /** How far a target may be missed. Default: any distance, at a cost. */
    maxSlack: z.number().min(0),
    mask: z.enum(MASK_NAMES),
    /** Allows only this action. */
    action,
    tokenBudget: z.number().positive(),
    /** Each of these tasks is chosen, with that action or that part, whatever the mask and the bans. */
    pins: z.array(rule.required({ task: true })),
    /** An action or a part, on one task or on all; or a whole task. */
    bans: z.array(rule),
    /** Whether Forge plans again for a child that fails. Default: unless the plan has pins or was seen. */
    replace: z.boolean(),
    solver: z.enum(SOLVERS),
    timeLimitSec: z.number(),
  })
  .partial();

export type PlanRequest = z.infer<typeof planRequestSchema>;

export interface Choice extends ActionScore, Action {
  task: string;
  path?: string;
  measured: number;
  /** Set in a plan by components. */
  components?: Strengths;
  /** Why this action won, in words. */
  why: string;
  skills: { keep: string[]; add: string[]; drop: string[] };
  tokens: number;
}

/** The parts of a task that a plan by components edits. */
export interface Edit extends Selected {
  /** The parent's rate as the model takes it, with one win and one loss added. */
  smoothed: number;
  /** The most that one rewrite can move its log-odds. */
  reach: number;
  /** How many rewrites in a row it takes to reach the band. */
  rewrites: number;
}

export interface PlannedTask extends Seed {
  /** All six, best first, or the one that its `edit` amounts to; none where the task has no current rate. */
  scores: (ActionScore & { allowed: boolean })[];
  /** Set in a plan by components. */
  edit?: Edit;
  chosen?: ActionName;
}

/** A task on which more rollouts could change the plan. */
export interface Unsure {
  task: string;
  path?: string;
  /** The score that the plan can expect to gain by knowing its true rate. */
  stake: number;
  message: string;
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
  /** The most at stake first. */
  unsure: Unsure[];
  coverage: Coverage[];
  baselines: Baseline[];
  tokens: number;
}
