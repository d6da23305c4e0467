import pLimit from "p-limit";
import { measuredOf, ratedPolicy } from "../../propose/measure/rates";
import { hasCode } from "../../model/faults";
import { ratesOfPolicy } from "../../runs/rates/choose-policy";
import { type Rate, readRates } from "../../runs/rates/rates";
import type { Workspace } from "../../workspace/workspace";
import { readPlan } from "../plan";
import { EVOLVE } from "../sequence";
import { LineageGraph, loadNodes } from "./graph";
import type { LineageNode, Lineages } from "./lineage";
import { meanSteps, trendFlags } from "./trend";

export interface LineageInput {
  policy?: string;
  folder?: string;
}

/** Without a name, the one model policy that has runs, else the only policy that has. */
async function choosePolicy(
  workspace: Workspace,
  all: Rate[],
  spec?: string,
): Promise<{ policy?: string; rates: Rate[] }> {
  const [only, ...others] = new Set(
    all.filter((rate) => !rate.harness).map(({ policy }) => policy.name),
  );
  try {
    return await ratesOfPolicy(workspace, all, spec ?? (others.length ? undefined : only));
  } catch (error) {
    if (hasCode(error, "which-policy")) return { rates: [] };
    throw error;
  }
}

async function withFacts(node: LineageNode, rate?: Rate): Promise<LineageNode> {
  const { change } = node;
  const plan =
    change?.proposer === EVOLVE ? await readPlan(node.folder).catch(() => undefined) : undefined;
  const graded = rate?.trials.filter(({ reward }) => reward !== null) ?? [];
  return {
    ...node,
    change: change && { ...change, effort: plan?.effort },
    rate: measuredOf(rate),
    steps: meanSteps(graded.flatMap(({ steps }) => steps ?? [])),
  };
}

/** Every task that has relatives, or only the lineage that `folder` is in. It starts no container. */
export async function readLineages(
  workspace: Workspace,
  { policy: spec, folder }: LineageInput = {},
): Promise<Lineages> {
  const trees = (await LineageGraph.read(workspace))
    .trees()
    .filter(({ nodes, fault }) =>
      folder ? nodes.some((node) => node.folder === folder) : nodes.length > 1 || fault,
    );
  const all = await readRates(workspace, await loadNodes(trees.flatMap(({ nodes }) => nodes)));
  const { policy, rates } = await choosePolicy(workspace, all, spec);
  const rateOf = new Map(rates.map((rate) => [workspace.resolve(rate.task.path), rate]));
  const lineages = await pLimit(8).map(trees, async (tree) => {
    const nodes = await Promise.all(
      tree.nodes.map((node) => withFacts(node, rateOf.get(node.folder))),
    );
    return { nodes, flags: [...(tree.fault ? [tree.fault] : []), ...trendFlags(nodes)] };
  });
  return { policy: ratedPolicy(policy, rates), lineages };
}
