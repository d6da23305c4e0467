import path from "node:path";
import { readJson, unlessMissing } from "../files/files";
import type { Worklog } from "../propose/ask";
import { parseReply } from "../propose/reply";
import { type Bundle, PLAN_FILE } from "../propose/rewrite/bundle";
import type { Objection } from "../review/proposals/proposal";
import { excessOver } from "./difficulty";
import { proposerMessages, withFeedback } from "./prompts";
import { NO_DECISION, reviewPlan } from "./reviewers";
import type { Rubric } from "./rubrics";
import {
  type Direction,
  editObjections,
  editSchema,
  type Effort,
  type EvolutionPlan,
  planSchema,
} from "./sequence";

export interface PlanJob {
  parent: Bundle;
  direction: Direction;
  effort: Effort;
  rubrics: Rubric[];
  revisions: number;
}

/** The plan that a child of Evolution carries. */
export function readPlan(folder: string): Promise<EvolutionPlan | undefined> {
  return unlessMissing(readJson(path.join(folder, PLAN_FILE), planSchema));
}

function objectionsTo(plan: EvolutionPlan): Objection[] {
  const objections = editObjections(plan);
  const isEasier = plan.direction !== "length" && excessOver(plan.original, plan.edited) === 0;
  const message = "By the plan's own probabilities, no pair becomes less usual.";
  return isEasier && !objections.length ? [{ code: "not-rarer", message }] : objections;
}

/** Gives an accepted plan, or why this direction has none. */
export async function makePlan(
  log: Worklog,
  { parent, direction, effort, rubrics, revisions }: PlanJob,
): Promise<{ plan?: EvolutionPlan; objections: Objection[] }> {
  const opening = proposerMessages(parent, direction, effort);
  const { value, objections } = await log.ask<EvolutionPlan>({
    title: (revision) => `${direction}: plan ${revision + 1}`,
    messages: (refused) => withFeedback(opening, refused),
    read: (reply) => ({ version: 1, direction, effort, ...parseReply(reply, editSchema) }),
    async judge(plan, title) {
      const own = objectionsTo(plan);
      if (own.length) return own;
      return reviewPlan({ log, title: `${title}, review`, plan, rubrics }, parent);
    },
    repairs: revisions,
    beyondRepair: ["plan-reject", NO_DECISION],
  });
  return { plan: objections.length ? undefined : value, objections };
}
