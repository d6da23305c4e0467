import path from "node:path";
import { type Bundle, PLAN_FILE } from "../forge/rewrite/bundle";
import { parseReply } from "../forge/rewrite/reply";
import type { Worklog } from "../forge/rewrite/writer";
import type { Objection } from "../review/proposals/proposal";
import { readJson, unlessMissing } from "../files/files";
import { excessOver } from "./difficulty";
import { proposerMessages, withFeedback } from "./prompts";
import { reviewPlan } from "./reviewers";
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
  if (objections.length || !isEasier) return objections;
  return [
    { code: "not-rarer", message: "By the plan's own probabilities, no pair becomes less usual." },
  ];
}

/** Loop 1. Gives an accepted plan, or why this direction has none. */
export async function makePlan(
  log: Worklog,
  { parent, direction, effort, rubrics, revisions }: PlanJob,
): Promise<{ plan?: EvolutionPlan; objections: Objection[] }> {
  const opening = proposerMessages(parent, direction, effort);
  let messages = opening;
  for (let revision = 0; ; revision++) {
    const title = `${direction}: plan ${revision + 1}`;
    const { attempt, text, value } = await log.ask(title, messages, (reply) =>
      parseReply(reply, editSchema),
    );
    const plan: EvolutionPlan | undefined = value && { version: 1, direction, effort, ...value };
    if (plan) attempt.objections = objectionsTo(plan);
    const { decision, objections } =
      plan && !attempt.objections.length
        ? await reviewPlan({ log, title: `${title}, review`, plan, rubrics }, parent)
        : { decision: "revise", objections: attempt.objections };
    if (decision === "accept") return { plan, objections };
    if (decision === "reject" || revision >= revisions) return { objections };
    messages = withFeedback(opening, text, objections);
  }
}
