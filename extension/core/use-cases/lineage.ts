// Reading and measuring the generations of a lineage.
import { type Failure, toFailure } from "../errors/errors";
import type { Edge, Lineage, Lineages } from "../evolve/lineage/lineage";
import { readEdge } from "../evolve/lineage/edge";
import { loadNodes } from "../evolve/lineage/graph";
import { type LineageInput, readLineages } from "../evolve/lineage/read";
import { noPolicy, probeTasks } from "../propose/measure/probe";
import type { ProposerContext } from "../review/proposals/validate";
import { requireTaskFolder } from "../task/task";
import type { ScheduleStatus } from "../training/schedule/schedule";
import { type Operation, silentOperation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { schedule } from "./schedule";

export { describeMutation } from "../evolve/mutation";
export { outcomeOf } from "../propose/measure/probe";
export { type LineageInput, readEdge, readLineages };

/** By the ID of the child. A task that cannot be read has none. */
export type Edges = Record<string, Omit<Edge, "diff">>;

export interface Training {
  status?: ScheduleStatus;
  failure?: Failure;
}

/** Runs the rollouts that each generation lacks. Gives the policy to read the lineages with. */
export async function probeGenerations(
  context: ProposerContext,
  input: LineageInput,
  operation: Operation,
): Promise<string> {
  const { workspace } = context.runtime;
  const { lineages, policy } = await readLineages(workspace, input);
  const spec = context.policy?.text ?? policy?.name ?? workspace.settings.run.policy;
  if (spec === undefined) throw noPolicy();
  const sound = lineages
    .flatMap(({ nodes }) => nodes)
    .filter(({ status }) => status === "task" || status === "ready");
  await probeTasks(context, await loadNodes(sound), spec, operation);
  return spec;
}

export async function readLineagesWithEdges(
  workspace: Workspace,
  input: LineageInput,
): Promise<Lineages & { edges: Edges }> {
  if (input.folder) await requireTaskFolder(input.folder);
  const found = await readLineages(workspace, input);
  const edges: Edges = {};
  for (const { nodes } of found.lineages) {
    for (const node of nodes) {
      const parent = nodes.find(({ id }) => id === node.parent);
      const edge = parent && (await readEdge(parent, node).catch(() => undefined));
      if (!edge) continue;
      const { diff, ...brief } = edge;
      edges[node.id] = brief;
    }
  }
  return { ...found, edges };
}

/** Where the lineage stands in training. Undefined until a trainer has reported a reward. */
export async function readTraining(
  workspace: Workspace,
  { nodes: [root], flags }: Lineage,
): Promise<Training | undefined> {
  if (root?.status !== "task" || flags.some(({ kind }) => kind === "circular")) return undefined;
  return schedule(workspace, { root: root.folder }, silentOperation()).then(
    (status) => (status.started ? { status } : undefined),
    (error: unknown) => {
      const failure = toFailure(error);
      return failure.code === "barred" ? undefined : { failure };
    },
  );
}
