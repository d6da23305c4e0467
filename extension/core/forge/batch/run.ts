import path from "node:path";
import { hasCode } from "../../model/faults";
import { storedSpec } from "../../policy/policy";
import { Budget, OVER_BUDGET } from "../../propose/budget";
import { type Funnel, funnelOf, isSound } from "../../propose/funnel";
import type { Journal } from "../../propose/journal";
import { noPolicy, recordRates } from "../../propose/measure/probe";
import { loadParent } from "../../propose/rewrite/propose";
import { inParallel, RunProgress, type Watcher } from "../../propose/run";
import { openWriter, type Writer } from "../../propose/writer";
import type { Proposal } from "../../review/proposals/proposal";
import { listProposals } from "../../review/proposals/store";
import { type ProposerContext, validateProposal } from "../../review/proposals/validate";
import { type Operation, settleAll } from "../../util/operation";
import { FORGE, forgeDetailsOf } from "../details";
import { type Order, planOrders } from "../orders";
import type { PlanInput, PlanRequest } from "../plan/plan";
import { gatherSeeds, type SeedSources } from "../plan/seeds";
import { forgeProposer } from "../proposer";
import { writeChild } from "../write";
import { nextOrders } from "./next";
import { type Batch, findBatch, followTasks, newBatch } from "./record";

/** Without a budget, this is what keeps a useless model from being tried on every task. */
const MOST_FAILURES_IN_A_ROW = 6;

export interface ForgeRequest extends SeedSources, Watcher {
  /** Its `count` is how many children must come out ready. Default: one try for each task. */
  plan: PlanRequest;
}

export interface ForgeResult {
  batch: string;
  /** All of the batch, from earlier runs too. */
  proposals: Proposal[];
  funnel: Funnel;
  /** Why it ended short of the request. Unset where it did not. */
  stopped?: { cause: keyof typeof STOPS; message: string };
}

const STOPS = {
  budget: "The token budget does not pay for more.",
  tasks: "No eligible task is left to try.",
  failures: `${MOST_FAILURES_IN_A_ROW} children in a row failed. With a token budget, Forge goes on regardless.`,
};

/** Plans, then rewrites in parallel until enough children are ready. A cancel throws, and can be resumed. */
export async function forge(
  context: ProposerContext,
  request: ForgeRequest,
  operation: Operation,
): Promise<ForgeResult> {
  const { workspace } = context.runtime;
  const budget = new Budget({ maxTokens: request.plan.tokenBudget });
  const writer = await openWriter(context, workspace.settings.forge.model, budget);
  const named = context.policy?.text ?? request.policy;
  const first = { ...request, policy: named, plan: { ...request.plan, orFewer: true } };
  const { input, orders } = await planOrders(workspace, first, operation);
  const policy = input.policy?.name ?? (named && storedSpec(named));
  const batch = await newBatch(workspace, { ...request, policy });
  return new BatchRun(context, writer, batch, input, request, operation).run(orders);
}

/** Goes on with a batch: by default the newest unfinished one. A new budget covers all its runs. */
export async function resumeForge(
  context: ProposerContext,
  id: string | undefined,
  options: Watcher & { tokenBudget?: number },
  operation: Operation,
): Promise<ForgeResult> {
  const { workspace } = context.runtime;
  const journal = await findBatch(workspace, id);
  const batch = journal.entry;
  batch.plan.tokenBudget = options.tokenBudget ?? batch.plan.tokenBudget;
  const budget = new Budget({ maxTokens: batch.plan.tokenBudget }, batch.spentTokens);
  const writer = await openWriter(context, workspace.settings.forge.model, budget);
  const folders = await followTasks(workspace, batch);
  const input = await gatherSeeds(workspace, { ...batch, folders }, operation);
  return new BatchRun(context, writer, journal, input, options, operation).run();
}

class BatchRun {
  private readonly batch: Batch;
  private readonly progress: RunProgress;
  private failuresInARow = 0;
  private isOverBudget = false;

  constructor(
    private readonly context: ProposerContext,
    private readonly writer: Writer,
    private readonly journal: Journal<Batch>,
    private readonly input: PlanInput,
    watcher: Watcher,
    private readonly operation: Operation,
  ) {
    this.batch = journal.entry;
    this.progress = new RunProgress(operation, watcher);
  }

  async run(first?: Order[]): Promise<ForgeResult> {
    const { context, batch, operation } = this;
    if (context.trials && batch.policy === undefined) throw noPolicy();
    // No token is spent on a child that nothing could verify.
    await context.runtime.provider.describe();
    await this.save();
    await this.validateDrafts();
    let orders = first ?? (await this.plan());
    while (orders.length && !this.mustStop) {
      await this.write(orders);
      orders = await this.plan();
    }
    const cause = await this.causeOfStop();
    batch.finished = cause === undefined || cause === "tasks";
    await this.save();
    if (batch.policy !== undefined) {
      const ready = this.progress.proposals.filter(({ status }) => status === "ready");
      await recordRates(context, ready, batch.policy, operation);
    }
    const proposals = await this.readChildren();
    const stopped = cause && { cause, message: STOPS[cause] };
    return { batch: batch.id, proposals, funnel: funnelOf(proposals), stopped };
  }

  private get keepsFailing(): boolean {
    return (
      this.writer.budget.tokensLeft === Infinity && this.failuresInARow >= MOST_FAILURES_IN_A_ROW
    );
  }

  private get mustStop(): boolean {
    return this.isOverBudget || this.keepsFailing;
  }

  private async causeOfStop(): Promise<keyof typeof STOPS | undefined> {
    const { count } = this.batch.plan;
    if (count && this.progress.proposals.filter(isSound).length >= count) return undefined;
    if ((await this.plan(Infinity)).length) return this.keepsFailing ? "failures" : "budget";
    if (this.isOverBudget) return "budget";
    return count ? "tasks" : undefined;
  }

  private save(): Promise<void> {
    return this.journal.save({ spentTokens: this.writer.budget.tokens });
  }

  private async readChildren(): Promise<Proposal[]> {
    const { proposals } = await listProposals(this.context.runtime.workspace);
    return proposals.filter((proposal) => forgeDetailsOf(proposal)?.batch === this.batch.id);
  }

  /** A child that was written but not yet judged when a run ended is paid for already. */
  private async validateDrafts(): Promise<void> {
    const drafts = (await this.readChildren()).filter(({ status }) => status === "draft");
    const proposers = new Map([[FORGE, forgeProposer]]);
    const context = { ...this.context, trials: undefined };
    await settleAll(
      drafts.map(({ id }) => validateProposal(proposers, context, id, this.operation)),
    );
    this.progress.proposals = await this.readChildren();
  }

  private plan(left = this.writer.budget.tokensLeft): Promise<Order[]> {
    const { context, input, progress, operation } = this;
    const tokenBudget = left === Infinity ? undefined : left;
    const request = { ...this.batch.plan, orFewer: true, tokenBudget };
    return nextOrders(
      context.runtime.workspace,
      input,
      request,
      progress.proposals,
      operation.signal,
    );
  }

  private async write(orders: Order[]): Promise<void> {
    this.progress.expect(orders.length, "Rewriting");
    await inParallel(this.context.runtime.jobs, orders, async (order) => {
      if (this.mustStop) return;
      try {
        await this.writeOne(order);
      } catch (error) {
        if (!hasCode(error, OVER_BUDGET)) throw error;
        this.isOverBudget = true;
      } finally {
        await this.save();
      }
    });
  }

  private async writeOne({ folder, details, reasons }: Order): Promise<void> {
    const {
      context: { runtime },
      progress,
    } = this;
    const siblings = progress.proposals
      .filter(({ parentFolder }) => parentFolder === folder)
      .map(({ target }) => path.basename(target));
    const onProposal = (proposal: Proposal): void => {
      this.failuresInARow = isSound(proposal) ? 0 : this.failuresInARow + 1;
      progress.add(proposal);
    };
    const parent = await loadParent(folder);
    await writeChild(
      { runtime, writer: this.writer, operation: progress.stepsOf(parent.task.name), onProposal },
      { parent, details: { ...details, batch: this.batch.id }, reasons, siblings },
    );
  }
}
