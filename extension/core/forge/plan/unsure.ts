// Which of a plan's choices more rollouts could change, and by how much that would matter.
import { sum } from "../../runs/rates/statistics";
import { type ActionName, type Frontier, scoreAction, scoreOf, TIE } from "../actions";
import { logit, netEffect, PAPER_EFFECTS, sigmoid } from "../components/components";
import type { MeasuredRate, PlannedTask, Unsure } from "./plan";

/** Of a score. Nearly every choice could change; below this, it would make little difference. */
const TOLERANCE = 0.1;
/** Past this, a further round hardly narrows an interval. */
const MOST_TRIALS = 64;
/** The true rates that are weighed. */
const RATES = Array.from({ length: 50 }, (_, index) => (index + 0.5) / 50);

/** How likely each of `RATES` is, given the rollouts, if all were alike before. */
function likelihoods(rate: number, trials: number): number[] {
  const raw = RATES.map((each) => (each ** rate * (1 - each) ** (1 - rate)) ** trials);
  const total = sum(raw);
  return raw.map((each) => each / total);
}

/** The scores that a task would have at another true rate: of what the plan does, and of the best. */
interface Outlook {
  planned: (rate: number) => number;
  best: (rate: number) => { score: number; action?: ActionName };
}

function outlookOf({ scores, chosen, edit }: PlannedTask, frontier: Frontier): Outlook {
  if (edit) {
    const after = (rate: number, effect: number): number => sigmoid(logit(rate) - effect);
    const net = netEffect(edit.strengths, frontier.effects ?? PAPER_EFFECTS);
    const nearest = (rate: number): number =>
      Math.min(after(rate, -edit.reach), Math.max(after(rate, edit.reach), frontier.target));
    return {
      planned: (rate) => scoreOf(after(rate, net), frontier),
      best: (rate) => ({ score: scoreOf(nearest(rate), frontier) }),
    };
  }
  const allowed = scores.filter((each) => each.allowed);
  return {
    planned: (rate) => (chosen ? scoreAction(rate, chosen, frontier).score : 0),
    best: (rate) =>
      allowed
        .map(({ action }) => scoreAction(rate, action, frontier))
        .reduce((best, each) => (each.score > best.score + TIE ? each : best)),
  };
}

function scoreIn({ scores, chosen }: PlannedTask): number {
  return scores.find(({ action, allowed }) => (chosen ? action === chosen : allowed))?.score ?? 0;
}

/**
 * The most unsure first. `tasks` are those that the plan was free to take or leave. A chosen task
 * is weighed against its other actions and against the best task left out; one that is left out,
 * against the weakest that was chosen.
 */
export function findUnsure(tasks: PlannedTask[], frontier: Frontier): Unsure[] {
  const chosen = tasks.filter((task) => task.chosen).map(scoreIn);
  if (!chosen.length) return [];
  const weakestIn = chosen.reduce((a, b) => Math.min(a, b));
  const bestOut = tasks.reduce((best, task) => Math.max(best, task.chosen ? 0 : scoreIn(task)), 0);
  // Rates of a few rollouts take few values, so most tasks share their answer with others.
  const known = new Map<string, Doubt | undefined>();
  return tasks
    .flatMap((task): Unsure | [] => {
      const { measured, scores } = task;
      const { rate = 0, trials = MOST_TRIALS, interval } = measured ?? {};
      if (!interval || trials >= MOST_TRIALS) return [];
      // Coverage or a price may have decided against the scores, and rollouts change neither.
      const own = scoreIn(task);
      const rival = task.chosen ? Math.min(bestOut, own) : Math.max(weakestIn, own);
      const allowed = scores.map((each) => (each.allowed ? each.action : ""));
      const key = [rate, trials, own, task.chosen, task.edit?.reach, ...allowed].join(" ");
      if (!known.has(key))
        known.set(key, doubtOf(task, { rate, trials, interval }, rival, frontier));
      const doubt = known.get(key);
      return doubt ? { task: task.task, path: task.path, ...doubt } : [];
    })
    .sort((a, b) => b.stake - a.stake);
}

type Doubt = Pick<Unsure, "stake" | "message">;

function doubtOf(
  task: PlannedTask,
  { rate, trials, interval }: Required<Pick<MeasuredRate, "rate" | "trials" | "interval">>,
  rival: number,
  frontier: Frontier,
): Doubt | undefined {
  const { planned, best } = outlookOf(task, frontier);
  const regret = (at: number): number =>
    Math.max(best(at).score, rival) - (task.chosen ? planned(at) : rival);
  const weights = likelihoods(rate, trials);
  const expected = sum(RATES.map((at, index) => (weights[index] ?? 0) * regret(at)));
  const stake = expected - regret(task.edit?.smoothed ?? rate);
  if (stake <= TOLERANCE) return undefined;
  if (!task.chosen) {
    const range = interval.map((end) => end.toFixed(2)).join(" to ");
    return { stake, message: `Its rate may be from ${range}, so it could beat a chosen task.` };
  }
  const ends = interval.flatMap((end) => {
    const { score, action = "another edit" } = best(end);
    if (regret(end) <= TIE) return [];
    return `${score > planned(end) + TIE ? action : "another task"} at ${end.toFixed(2)}`;
  });
  return {
    stake,
    message: `Within its interval, ${ends.join(" or ") || "another choice"} would be better.`,
  };
}
