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
import { Generation, shuffledDirections, type Workshop } from "./generation";
import { Family, loadAncestors } from "./lineage/family";
import type { LineageNode } from "./lineage/lineage";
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
  const family = await Family.read(workspace);
  const onProposal = progress.add.bind(progress);
  const lineages = await inParallel(runtime.jobs, startsOf(request, family), (folder) => {
    const operation = progress.stepsOf(path.basename(folder));
    const shop = { runtime, writer, rubrics, onProposal, operation };
    return new LineageRun(shop, request, family, folder).run();
  });
  return { proposals: progress.proposals, lineages, tokens: budget.tokens };
}

/** In a folder that is resumed, an accepted generation belongs to its ancestor's lineage. */
function startsOf({ folders, resume }: EvolveRequest, family: Family): string[] {
  const given = new Set(folders);
  const continued = new Set(
    resume
      ? folders
          .flatMap((folder) => family.evolvedFrom(folder).map((node) => node.folder))
          .filter((each) => given.has(each))
      : [],
  );
  return folders.filter((folder) => !continued.has(folder));
}

async function asParent(
  shop: Workshop,
  node: Pick<LineageNode, "folder" | "path" | "proposal">,
): Promise<Parent> {
  const task = { ...(await loadTask(node.folder)), name: path.basename(node.path) };
  return { task, place: shop.runtime.workspace.resolve(node.path), proposal: node.proposal };
}

class LineageRun {
  private generations = 0;

  constructor(
    private readonly shop: Workshop,
    private readonly request: EvolveRequest,
    private readonly family: Family,
    private readonly root: string,
  ) {}

  async run(): Promise<LineageOutcome> {
    try {
      const obstacle = await this.obstacle();
      return obstacle ? this.end("ineligible", obstacle) : await this.grow();
    } catch (error) {
      if (hasCode(error, OVER_BUDGET)) return this.end("budget", error.message);
      if (hasCode(error, TOO_LARGE)) return this.end("ineligible", describeFailure(error.failure));
      throw error;
    }
  }

  private end(ended: LineageOutcome["ended"], ...reasons: string[]): LineageOutcome {
    const task = this.shop.runtime.workspace.relative(this.root);
    return { task, generations: this.generations, ended, reasons };
  }

  /** That a child fails its parent's oracle means nothing unless that oracle works. */
  private async obstacle(): Promise<string | undefined> {
    const { runtime, operation } = this.shop;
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
    const { shop, request } = this;
    const { workspace } = shop.runtime;
    const {
      generations = 1,
      effort = workspace.settings.evolve.effort,
      directions = [],
      seed = 0,
    } = request;
    let parent = request.resume ? await this.lastGeneration() : await loadParent(this.root);
    while (this.generations < generations) {
      const first = directions[this.generations % directions.length];
      const generation = new Generation(
        shop,
        parent,
        await loadAncestors(workspace, parent.task.folder),
      );
      const child = await generation.evolve(shuffledDirections(parent.task, seed, first), effort);
      if (child.status !== "ready") {
        const blockers = child.status === "failed" ? child.validation?.blockers : undefined;
        return this.end("failed", ...(blockers?.map(({ message }) => message) ?? [child.summary]));
      }
      this.generations++;
      parent = await asParent(shop, {
        folder: child.folder,
        path: child.target,
        proposal: child.id,
      });
    }
    return this.end("complete");
  }

  /** A draft at the end was written before an interruption, so it is judged and not written again. */
  private async lastGeneration(): Promise<Parent> {
    const { runtime, writer, operation, onProposal } = this.shop;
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
    return tip ? asParent(this.shop, tip) : loadParent(this.root);
  }
}
