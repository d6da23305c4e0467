import seedrandom from "seedrandom";
import type { Runtime } from "../environment/runtime";
import { Worklog } from "../propose/ask";
import { readBundle } from "../propose/rewrite/bundle";
import { type Parent, proposeChild } from "../propose/rewrite/propose";
import { isReady, Rewriter } from "../propose/rewrite/rewrite";
import type { Writer } from "../propose/writer";
import type { Objection, Proposal } from "../review/proposals/proposal";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import { makePlan } from "./plan";
import { modifierBrief } from "./prompts";
import { judgeByRubrics, NO_DECISION } from "./reviewers";
import type { Rubric } from "./rubrics";
import { type Direction, DIRECTIONS, type Effort, type EvolutionPlan, EVOLVE } from "./sequence";
import { judgeEvolved } from "./validate";

/** What all generations of a run share. */
export interface Workshop {
  runtime: Runtime;
  writer: Writer;
  rubrics: Rubric[];
  operation: Operation;
  /** Also called for a child that is saved because the work was interrupted. */
  onProposal?: (proposal: Proposal) => void;
}

/** The same for the same parent and seed, so that a run can be replayed. */
export function shuffledDirections(parent: Task, seed: number, first?: Direction): Direction[] {
  const random = seedrandom(`${seed} ${parent.filesHash}`);
  return DIRECTIONS.map((direction) => ({ direction, place: direction === first ? -1 : random() }))
    .sort((a, b) => a.place - b.place)
    .map(({ direction }) => direction);
}

/** The work on one child of one parent. */
export class Generation {
  private readonly log: Worklog;
  /** One for each direction that has failed. */
  private readonly failures: Objection[] = [];

  constructor(
    private readonly shop: Workshop,
    private readonly parent: Parent,
    private readonly ancestors: Task[],
  ) {
    this.log = new Worklog(shop.writer, shop.operation);
  }

  /** Tries the directions in turn, each from the parent. If all fail, so does the proposal. */
  evolve(directions: Direction[], effort: Effort): Promise<Proposal> {
    const { rubrics, runtime } = this.shop;
    const revisions = runtime.workspace.settings.evolve.plan_revisions;
    return this.propose([], async (rewriter) => {
      const parent = await readBundle(this.parent.task);
      for (const direction of directions) {
        const { plan, objections } = await makePlan(this.log, {
          parent,
          direction,
          effort,
          rubrics,
          revisions,
        });
        if (plan) await this.modify(rewriter, plan);
        else this.fail(direction, objections);
        if (isReady(rewriter.best)) return;
      }
    });
  }

  /** Gives an earlier child back to the Modifier with a reviewer's comment. */
  revise(
    plan: EvolutionPlan,
    revision: { proposal: string; start: Task; comment: string },
  ): Promise<Proposal> {
    const reason = `A revision of ${revision.proposal}, which was asked for with: ${revision.comment}`;
    return this.propose([reason], (rewriter) => this.modify(rewriter, plan, revision));
  }

  private fail(direction: Direction, [first]: Objection[]): void {
    const { code = "failed", message = "", evidence } = first ?? {};
    this.failures.push({
      code,
      message: `The direction ${direction} failed. ${message}`,
      evidence,
    });
  }

  /** Loop 2. */
  private async modify(
    rewriter: Rewriter,
    plan: EvolutionPlan,
    revision?: { proposal: string; start: Task; comment: string },
  ): Promise<void> {
    const { runtime, rubrics, operation } = this.shop;
    const { log, ancestors } = this;
    const parent = this.parent.task;
    const review = { log, title: `${plan.direction}: rubrics`, plan, rubrics };
    const objections = await rewriter.rewrite({
      parent,
      start: revision?.start ?? parent,
      comment: revision?.comment,
      brief: modifierBrief(plan),
      stamp: { proposer: EVOLVE, change: plan.direction, author: "model", plan },
      samples: 1,
      repairs: runtime.workspace.settings.evolve.repairs,
      label: `${plan.direction}: `,
      beyondRepair: [NO_DECISION],
      judge: (child) => {
        const judgeRubrics = (): ReturnType<typeof judgeByRubrics> => judgeByRubrics(review, child);
        const evolved = {
          parent,
          ancestors,
          child,
          plan,
          proposal: revision?.proposal,
          judgeRubrics,
        };
        return judgeEvolved(runtime, evolved, operation);
      },
    });
    if (!isReady(rewriter.best)) this.fail(plan.direction, objections);
  }

  private propose(
    reasons: string[],
    work: (rewriter: Rewriter) => Promise<void>,
  ): Promise<Proposal> {
    const { parent, failures, shop } = this;
    return Rewriter.use(this.log, async (rewriter) => {
      const save = async (hasFailed: boolean): Promise<Proposal> => {
        const candidate = rewriter.best;
        const change = candidate?.stamp.change;
        const earlier = hasFailed ? [] : failures.map(({ message }) => message);
        const proposal = await proposeChild(shop.runtime.workspace, {
          ...this.log.record,
          proposer: EVOLVE,
          parent,
          change: change ?? "evolved",
          candidate,
          reasons: [
            ...(change ? [`Evolved in the direction ${change}.`] : []),
            ...reasons,
            ...earlier,
          ],
          blockers: hasFailed ? failures : undefined,
        });
        shop.onProposal?.(proposal);
        return proposal;
      };
      try {
        await work(rewriter);
      } catch (error) {
        if (rewriter.best && !rewriter.best.judgement?.blockers.length) await save(false);
        throw error;
      }
      return save(!isReady(rewriter.best));
    });
  }
}
