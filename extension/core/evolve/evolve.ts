import path from "node:path";
import { describeFailure, toFailure } from "../errors/errors";
import { hasCode } from "../model/faults";
import { Budget, OVER_BUDGET } from "../propose/budget";
import { throwIfEngineFault } from "../propose/judge/blame";
import { TOO_LARGE } from "../propose/rewrite/bundle";
import { loadParent } from "../propose/rewrite/propose";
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
import type { LineageFlag, LineageNode } from "./lineage/lineage";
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
    return growLineage(shared, request, family, folder);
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

async function growLineage(
  context: EvolutionContext,
  request: EvolveRequest,
  family: LineageGraph,
  root: string,
): Promise<LineageOutcome> {
  const { workspace } = context.runtime;
  const { generations: wanted = 1, effort = workspace.settings.evolve.effort, seed = 0 } = request;
  let generations = 0;
  const end = (ended: LineageOutcome["ended"], ...reasons: string[]): LineageOutcome => {
    return { task: workspace.relative(root), generations, ended, reasons };
  };
  try {
    const reason = await whyIneligible(context, root, family.faultAbove(root));
    if (reason) return end("ineligible", reason);
    const line = request.resume ? await soundPartOf(context, family.evolvedFrom(root)) : [];
    const { folder = root, path: place = root, proposal } = line.at(-1) ?? {};
    let parent = await loadParent(folder, workspace.resolve(place), proposal);
    for (generations = line.length; generations < wanted; generations++) {
      const first = request.directions?.[generations % request.directions.length];
      const directions = shuffledDirections(parent.task, seed, first);
      const child = await writeGeneration(context, { parent }, { directions, effort });
      if (child.status !== "ready") {
        const blockers = child.status === "failed" ? child.validation?.blockers : undefined;
        return end("failed", ...(blockers?.map(({ message }) => message) ?? [child.summary]));
      }
      parent = await loadParent(child.folder, workspace.resolve(child.target), child.id);
    }
    return end("complete");
  } catch (error) {
    if (hasCode(error, OVER_BUDGET)) return end("budget", error.message);
    if (hasCode(error, TOO_LARGE)) return end("ineligible", describeFailure(error.failure));
    throw error;
  }
}

/** A child must defeat its parent's oracle, so that oracle has to work. */
async function whyIneligible(
  { runtime, operation }: EvolutionContext,
  root: string,
  fault?: LineageFlag,
): Promise<string | undefined> {
  if (fault?.kind === "circular") return fault.message;
  if (fault) operation.report({ type: "note", message: fault.message });
  try {
    if (!hasOracle(await loadTask(root))) return "It has no oracle. Write solution/solve.sh first.";
  } catch (error) {
    return describeFailure(toFailure(error));
  }
  const known = await readVerification(runtime.workspace, root);
  const isSettled =
    known && !known.isStale && ["gold", "flagged", "failed"].includes(known.verdict);
  const verification = isSettled
    ? known
    : await verifyTask(runtime, root, { checks: QUICK_CHECKS }, operation);
  if (!["failed", "error"].includes(verification.verdict)) return undefined;
  const check = decisiveCheck(verification);
  throwIfEngineFault(check?.failure);
  return `It does not pass verification. ${check?.message ?? ""}`;
}

/** A draft at the end was written before an interruption, so it is judged and not written again. */
async function soundPartOf(context: EvolutionContext, line: LineageNode[]): Promise<LineageNode[]> {
  const { runtime, writer, operation, onProposal } = context;
  const last = line.at(-1);
  if (last?.status !== "draft") return line;
  const proposers = new Map([[EVOLVE, evolveProposer(writer)]]);
  const judged = await validateProposal(proposers, { runtime }, last.id, operation);
  onProposal?.(judged);
  return judged.status === "ready" ? line : line.slice(0, -1);
}
