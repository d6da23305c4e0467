import seedrandom from "seedrandom";
import { readBundle } from "../propose/rewrite/bundle";
import {
  proposeRewrite,
  type RewriteContext,
  type RewriteRequest,
} from "../propose/rewrite/propose";
import { isReady, Rewriter } from "../propose/rewrite/rewrite";
import type { Objection, Proposal } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import { loadAncestors } from "./lineage/graph";
import { makePlan } from "./plan";
import { modifierBrief } from "./prompts";
import { NO_DECISION } from "./reviewers";
import type { Rubric } from "./rubrics";
import { type Direction, DIRECTIONS, type Effort, type EvolutionPlan, EVOLVE } from "./sequence";
import { judgeEvolved } from "./validate";

export interface EvolutionContext extends RewriteContext {
  rubrics: Rubric[];
}

/** The same for the same files and seed, so that a recorded run can be replayed. */
export function shuffledDirections(parent: Task, seed: number, first?: Direction): Direction[] {
  const random = seedrandom(`${seed} ${parent.filesHash}`);
  return DIRECTIONS.map((direction) => ({ direction, place: direction === first ? -1 : random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ direction }) => direction);
}

interface Change {
  directions: Direction[];
  effort: Effort;
  /** A revision brings its plan, so none is made. */
  plan?: EvolutionPlan;
}

/** Writes one child. It tries each direction in turn; if all fail, so does the proposal. */
export async function writeGeneration(
  context: EvolutionContext,
  request: RewriteRequest,
  { directions, effort, plan: given }: Change,
): Promise<Proposal> {
  const { runtime, rubrics, operation } = context;
  const { repairs, plan_revisions: revisions } = runtime.workspace.settings.evolve;
  const ancestors = await loadAncestors(runtime.workspace, request.parent.task.folder);
  const failures: Objection[] = [];

  function carryOut(rewriter: Rewriter, plan: EvolutionPlan): Promise<Objection[]> {
    const review = { log: rewriter.log, title: `${plan.direction}: rubrics`, plan, rubrics };
    return rewriter.rewrite({
      brief: modifierBrief(plan),
      stamp: { proposer: EVOLVE, change: plan.direction, author: "model", plan },
      samples: 1,
      repairs,
      label: `${plan.direction}: `,
      beyondRepair: [NO_DECISION],
      judge: (newcomer) =>
        judgeEvolved(runtime, { ...newcomer, ancestors, plan, review }, operation),
    });
  }

  return proposeRewrite(context, {
    ...request,
    proposer: EVOLVE,
    change: "evolved",
    reasons: (best) => [
      ...(best?.change ? [`Evolved in the direction ${best.change}.`] : []),
      // A proposal that failed has them as its blockers.
      ...(best && !best.judgement?.blockers.length ? failures.map(({ message }) => message) : []),
    ],
    async write(rewriter) {
      const parent = await readBundle(request.parent.task);
      for (const direction of directions) {
        const { plan, objections } = given
          ? { plan: given, objections: [] }
          : await makePlan(rewriter.log, { parent, direction, effort, rubrics, revisions });
        const [first] = plan ? await carryOut(rewriter, plan) : objections;
        if (isReady(rewriter.best)) return undefined;
        const message = `The direction ${direction} failed. ${first?.message ?? ""}`;
        failures.push({ code: "failed", ...first, message });
      }
      return failures;
    },
  });
}
