import type { Effects } from "./components/components";

export type Projection = "increase" | "reduce" | "diversify";
export type Direction = "depth" | "breadth";
export type ActionName = `${Projection}-${Direction}`;

export interface Action {
  projection: Projection;
  direction: Direction;
}

/** In the order that breaks ties: the smaller change first. */
export const ACTIONS: Record<ActionName, Action> = {
  "diversify-breadth": { projection: "diversify", direction: "breadth" },
  "diversify-depth": { projection: "diversify", direction: "depth" },
  "increase-breadth": { projection: "increase", direction: "breadth" },
  "increase-depth": { projection: "increase", direction: "depth" },
  "reduce-breadth": { projection: "reduce", direction: "breadth" },
  "reduce-depth": { projection: "reduce", direction: "depth" },
};
export const ACTION_NAMES = Object.keys(ACTIONS) as ActionName[];

/** How far each action is expected to move a pass rate. */
export type Shifts = Record<ActionName, number>;

const DELTA = 0.25;
const BREADTH_GAMMA = 0.65;

/** The constants of Envs-FORGE (Wu et al., arXiv 2608.14312). */
export const PAPER_SHIFTS: Shifts = {
  "diversify-breadth": 0,
  "diversify-depth": 0,
  "increase-breadth": -DELTA * BREADTH_GAMMA,
  "increase-depth": -DELTA,
  "reduce-breadth": DELTA * BREADTH_GAMMA,
  "reduce-depth": DELTA,
};

export const MASK_NAMES = ["few-shot", "self-instruct", "evol-depth", "evol-breadth"] as const;
export type MaskName = (typeof MASK_NAMES)[number];

/** The paper's baselines, each as the actions that it may take. */
export const MASKS: Record<MaskName, ActionName[]> = {
  "few-shot": ["diversify-depth"],
  "self-instruct": ["diversify-breadth"],
  "evol-depth": ["diversify-depth", "increase-depth", "reduce-depth"],
  "evol-breadth": ["diversify-breadth", "increase-breadth", "reduce-breadth"],
};

export interface Frontier {
  target: number;
  width: number;
  shifts: Shifts;
  /** For a plan by components. Default: the authors' constants. */
  effects?: Effects;
}

export interface ActionScore {
  action: ActionName;
  predicted: number;
  score: number;
}

/** Scores closer than this are a tie. */
export const TIE = 1e-9;

export function predict(rate: number, shift: number): number {
  return Math.min(1, Math.max(0, rate + shift));
}

export function scoreOf(predicted: number, { target, width }: Frontier): number {
  return Math.exp(-((predicted - target) ** 2) / (2 * width ** 2));
}

export function scoreAction(rate: number, action: ActionName, frontier: Frontier): ActionScore {
  const predicted = predict(rate, frontier.shifts[action]);
  return { action, predicted, score: scoreOf(predicted, frontier) };
}

/** Sorts the higher score first, and tied ones in the order of the actions. */
export function byScore(a: Omit<ActionScore, "predicted">, b: typeof a): number {
  return Math.abs(a.score - b.score) > TIE
    ? b.score - a.score
    : ACTION_NAMES.indexOf(a.action) - ACTION_NAMES.indexOf(b.action);
}
