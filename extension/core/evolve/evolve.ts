import path from "node:path";
import { describeFailure, toFailure } from "../errors/errors";
import { hasCode } from "../model/faults";
import { Budget, OVER_BUDGET } from "../propose/budget";
import { throwIfEngineFault } from "../propose/judge/blame";
import { TOO_LARGE } from "../propose/rewrite/bundle";
import { loadParent, type Parent } from "../propose/rewrite/propose";
import { inParallel, RunProgress, type Watcher } from "../propose/run";
import { openWriter } from "../propose/writer";
import type { Proposal } from "../review/proposals/proposal";
import { type ProposerContext, validateProposal } from "../review/proposals/validate";
import { hasOracle, loadTask } from "../task/task";
import type { Operation } from "../util/operation";
import { QUICK_CHECKS } from "../verify/registry";
import { readVerification } from "../verify/results/read";
import { decisiveCheck } from "../verify/results/verdict";
import { verifyTask } from "../verify/verify";
import { type EvolutionContext, shuffledDirections, writeGeneration } from "./generation";
import { LineageGraph } from "./lineage/graph";
import { evolveProposer, modelInSettings } from "./proposer";
import { readRubrics } from "./rubrics";
import { type Direction, type Effort, EVOLVE } from "./sequence";

export interface EvolveRequest extends Watcher {
  /** Each starts a lineage. */
  folders: string[];
  /** For each lineage. Default: 1. */
  generations?: number;
  effort?: Effort;
  /** What each generation tries first, in turn. The other directions stay as fallbacks. */
  directions?: Direction[];
  /** Of the shuffle. */
  seed?: number;
  /** For all lineages of this run together. */
  tokenBudget?: number;
  /** Count the generations that a task has already, and go on from the last. */
  resume?: boolean;
}

export interface LineageOutcome {
  /** The path of its first task. */
  task: string;
  /** How many are ready or accepted. */
  generations: number;
  ended: "complete" | "failed" | "budget" | "ineligible";
  reasons: string[];
}

export interface EvolveResult {
  /** Those of this run, each after its parent. */
  proposals: Proposal[];
  lineages: LineageOutcome[];
  /** As the model counted them, else as estimated. */
  tokens: number;
  isEstimate: boolean;
}

/** Runs the lineages in parallel. A cancel throws; the same request with `resume` goes on. */
export async function evolve(
  context: ProposerContext,
  request: EvolveRequest,
  operation: Operation,
): Promise<EvolveResult> {
  const { runtime } = context;
  const { workspace } = runtime;
  const budget = new Budget({ maxTokens: request.tokenBudget });
  const writer = await openWriter(context, modelInSettings(workspace), budget);
  const rubrics = await readRubrics(workspace);
  await runtime.provider.describe();
  const progress = new RunProgress(operation, request);
  progress.expect(request.folders.length * (request.generations ?? 1), "Evolving");
  const family = await LineageGraph.read(workspace);
  const onProposal = progress.add.bind(progress);
  const lineages = await inParallel(runtime.jobs, startsOf(request, family), (folder) => {
    const operation = progress.stepsOf(path.basename(folder));
    const shared = { runtime, writer, rubrics, onProposal, operation };
    return new LineageRun(shared, request, family, folder).run();
  });
  return {
    proposals: progress.proposals,
    lineages,
    tokens: budget.tokens,
    isEstimate: budget.hasEstimate,
  };
}

/** In a folder that is resumed, an accepted generation belongs to its ancestor's lineage. */
function startsOf({ folders, resume }: EvolveRequest, family: LineageGraph): string[] {
  const generations = resume ? folders.flatMap((folder) => family.evolvedFrom(folder)) : [];
  const continued = new Set(generations.map(({ folder }) => folder));
  return folders.filter((folder) => !continued.has(folder));
}

class LineageRun {
  private generations = 0;

  constructor(
    private readonly context: EvolutionContext,
    private readonly request: EvolveRequest,
    private readonly family: LineageGraph,
    private readonly root: string,
  ) {}

  async run(): Promise<LineageOutcome> {
    try {
      const reason = await this.whyIneligible();
      return reason ? this.end("ineligible", reason) : await this.grow();
    } catch (error) {
      if (hasCode(error, OVER_BUDGET)) return this.end("budget", error.message);
      if (hasCode(error, TOO_LARGE)) return this.end("ineligible", describeFailure(error.failure));
      throw error;
    }
  }

  private end(ended: LineageOutcome["ended"], ...reasons: string[]): LineageOutcome {
    const task = this.context.runtime.workspace.relative(this.root);
    return { task, generations: this.generations, ended, reasons };
  }

  /** A child must defeat its parent's oracle, so that oracle has to work. */
  private async whyIneligible(): Promise<string | undefined> {
    const { runtime, operation } = this.context;
    const fault = this.family.faultAbove(this.root);
    if (fault?.kind === "circular") return fault.message;
    if (fault) operation.report({ type: "note", message: fault.message });
    try {
      if (!hasOracle(await loadTask(this.root)))
        return "It has no oracle. Write solution/solve.sh first.";
    } catch (error) {
      return describeFailure(toFailure(error));
    }
    const known = await readVerification(runtime.workspace, this.root);
    const isSettled =
      known && !known.isStale && ["gold", "flagged", "failed"].includes(known.verdict);
    const verification = isSettled
      ? known
      : await verifyTask(runtime, this.root, { checks: QUICK_CHECKS }, operation);
    if (!["failed", "error"].includes(verification.verdict)) return undefined;
    const check = decisiveCheck(verification);
    throwIfEngineFault(check?.failure);
    return `It does not pass verification. ${check?.message ?? ""}`;
  }

  private async grow(): Promise<LineageOutcome> {
    const { context, request } = this;
    const { workspace } = context.runtime;
    const { generations = 1, effort = workspace.settings.evolve.effort, seed = 0 } = request;
    let parent = request.resume ? await this.lastGeneration() : await loadParent(this.root);
    while (this.generations < generations) {
      const first = request.directions?.[this.generations % request.directions.length];
      const directions = shuffledDirections(parent.task, seed, first);
      const child = await writeGeneration(context, { parent }, { directions, effort });
      if (child.status !== "ready") {
        const blockers = child.status === "failed" ? child.validation?.blockers : undefined;
        return this.end("failed", ...(blockers?.map(({ message }) => message) ?? [child.summary]));
      }
      this.generations++;
      parent = await loadParent(child.folder, workspace.resolve(child.target), child.id);
    }
    return this.end("complete");
  }

  /** A draft at the end was written before an interruption, so it is judged and not written again. */
  private async lastGeneration(): Promise<Parent> {
    const { runtime, writer, operation, onProposal } = this.context;
    const line = this.family.evolvedFrom(this.root);
    const last = line.at(-1);
    if (last?.status === "draft") {
      const proposers = new Map([[EVOLVE, evolveProposer(writer)]]);
      const judged = await validateProposal(proposers, { runtime }, last.id, operation);
      onProposal?.(judged);
      if (judged.status !== "ready") line.pop();
    }
    this.generations = line.length;
    const tip = line.at(-1);
    return tip
      ? loadParent(tip.folder, runtime.workspace.resolve(tip.path), tip.proposal)
      : loadParent(this.root);
  }
}
