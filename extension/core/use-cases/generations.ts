// Reading and measuring the generations of a lineage.
import { type Failure, toFailure } from "../errors/errors";
import type { Edge, Lineage, Lineages } from "../evolve/lineage/lineage";
import { readEdge } from "../evolve/lineage/edge";
import { probeLineages } from "../evolve/lineage/probe";
import { readLineages } from "../evolve/lineage/read";
import type { ProposerContext } from "../review/proposals/validate";
import { requireTaskFolder } from "../task/task";
import type { ScheduleStatus } from "../training/schedule/schedule";
import { type Operation, silentOperation } from "../util/operation";
import type { Workspace } from "../workspace/workspace";
import { schedule } from "./schedule";

export { describeMutation } from "../evolve/mutation";
export { readEdge, readLineages };

export interface LineageInput {
  /** Only the lineage that this task is in. */
  folder?: string;
  policy?: string;
}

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
  return probeLineages(context, await readLineages(context.runtime.workspace, input), operation);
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
