import pLimit from "p-limit";
import { policyLabel } from "../../policy/policy";
import { shorten } from "../../util/text";
import { agentSteps } from "./compare";
import type { Mark } from "./marks";
import type { Rate } from "../rates/rates";
import type { StepView } from "./step-view";
import { readTrajectoryView } from "./trajectory-view";
import type { Trial } from "../jobs/trials";

export interface LaneStep {
  /** The step's number in its trajectory, to open it there. */
  number: number;
  status: "ok" | "failed" | "blocked" | "submit" | "unknown";
  /** The start of the command, for a tooltip. */
  label: string;
  seconds: number | null;
  marks: Mark["kind"][];
}

/** One rollout on a chart of all of a task's. */
export interface Lane {
  trial: Trial;
  /** The policy with its label, and the harness. */
  group: string;
  isStale: boolean;
  /** Empty when the trial has no trajectory. */
  steps: LaneStep[];
}

/** Takes one task's rates. Gives at most `most` lanes for each, the current and newest first. */
export function readLanes(rates: Rate[], most = 100): Promise<Lane[]> {
  const lanes = rates.flatMap(({ policy, harness, trials, staleTrials }) => {
    const group = policyLabel(policy) + (harness ? ` in ${harness.name}` : "");
    return [...trials, ...staleTrials]
      .slice(0, most)
      .map((trial, place) => ({ trial, group, isStale: place >= trials.length }));
  });
  return pLimit(4).map(lanes, async (lane) => {
    const view = await readTrajectoryView(lane.trial.folder).catch(() => undefined);
    return { ...lane, steps: agentSteps(view?.steps ?? []).map(laneStep) };
  });
}

export function laneStep(step: StepView): LaneStep {
  return {
    number: step.number,
    status: statusOf(step),
    label: shorten(step.command ?? (step.submits ? "submit" : withoutMarkup(step.message)), 120),
    seconds: step.seconds,
    marks: step.marks.map((mark) => mark.kind),
  };
}

/** The start of a message without the marks of its headings and bold words, which one line cannot show. */
function withoutMarkup(message: string): string {
  return message
    .slice(0, 400)
    .replace(/^#{1,6} +/gm, "")
    .replace(/(?<![\w/.*])(\*{1,3})(?![\s./*])([^*\n]+)(?<!\s)\1/g, "$2");
}

function statusOf({ harness, submits, exitCode }: StepView): LaneStep["status"] {
  if (harness?.ran === null) return "blocked";
  if (submits) return "submit";
  if (exitCode === null) return "unknown";
  return exitCode === 0 ? "ok" : "failed";
}
