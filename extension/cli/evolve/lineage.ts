import type { Command } from "commander";
import colors from "picocolors";
import { readEdge } from "../../core/evolve/lineage/edge";
import type { Edge, Lineage, LineageNode, Lineages } from "../../core/evolve/lineage/lineage";
import { probeLineages } from "../../core/evolve/lineage/probe";
import { readLineages } from "../../core/evolve/lineage/read";
import { describeMutation } from "../../core/evolve/mutation";
import { requireTaskFolder } from "../../core/task/task";
import { printable } from "../../core/use-cases/common";
import { formatMeasured, formatPolicy } from "../forge/proposal-text";
import { proposerContextOf, type ProposerOptions } from "../forge/proposals";
import { indent } from "../format";
import { wholeNumber, withContainerOptions } from "../options";
import { defineCommand, perform } from "../perform";

type Edges = Record<string, Omit<Edge, "diff">>;

export function addLineageCommand(program: Command): void {
  withContainerOptions(defineCommand(program, "lineage [task]", "show which tasks came from which"))
    .option("--policy <policy>", "whose pass rates to show")
    .option("--probe <n>", "first give each generation this many rollouts", wholeNumber(1))
    .action((task: string | undefined, options: ProposerOptions) =>
      perform(options, async ({ workspace, operation }) => {
        const folder = task && workspace.locate(task);
        if (folder) await requireTaskFolder(folder);
        let found = await readLineages(workspace, { policy: options.policy, folder });
        if (options.probe) {
          const policy = await probeLineages(
            proposerContextOf(workspace, options),
            found,
            operation,
          );
          found = await readLineages(workspace, { policy, folder });
        }
        const edges = await readEdges(found);
        return { json: { ...found, edges }, text: formatLineages(found, edges) };
      }),
    );
}

/** By the ID of the child. A task that cannot be read has none. */
async function readEdges({ lineages }: Lineages): Promise<Edges> {
  const edges: [string, Edges[string]][] = [];
  for (const { nodes } of lineages) {
    for (const node of nodes) {
      const parent = nodes.find(({ id }) => id === node.parent);
      const edge = parent && (await readEdge(parent, node).catch(() => undefined));
      if (!edge) continue;
      const { diff, ...brief } = edge;
      edges.push([node.id, brief]);
    }
  }
  return Object.fromEntries(edges);
}

function formatNode(
  { name, generation, status, proposal, labels, change, rate, steps }: LineageNode,
  edge?: Edges[string],
): string {
  const notes = [
    `generation ${generation}`,
    change && `${change.proposer} ${change.name}`,
    proposal && `${status} as ${proposal}`,
    ...labels,
  ];
  const range = steps?.interval
    ? ` (${steps.interval.map((end) => end.toFixed(1)).join("–")})`
    : "";
  const guess = edge?.estimatedDifficulty;
  const details = [
    rate &&
      `Pass rate ${formatMeasured(rate)}${steps ? `, ${steps.mean.toFixed(1)} steps${range}` : ""}.`,
    ...(edge?.sequence ?? []).map(
      ({ kind, scenario, skill }) =>
        kind !== "same" && `${kind === "added" ? "+" : "-"} ${scenario} → ${skill}`,
    ),
    edge && describeMutation(edge.mutation),
    guess &&
      `Difficulty ${guess.before.toFixed(1)} → ${guess.after.toFixed(1)} (the model's estimate, not measured).`,
  ];
  return [
    `${colors.bold(printable(name))}  ${colors.dim(printable(notes.filter(Boolean).join(", ")))}`,
    ...details.flatMap((line) => (line ? indent(printable(line), 2) : [])),
  ].join("\n");
}

function formatLineage({ nodes, flags }: Lineage, edges: Edges): string {
  const below = (parent: string | undefined): string[] =>
    nodes
      .filter((node) => node.parent === parent)
      .flatMap((node) => [
        formatNode(node, edges[node.id]),
        ...below(node.id).map((text) => indent(text, 2)),
      ]);
  return [
    ...below(undefined),
    ...flags.map(({ message }) => colors.yellow(printable(message))),
  ].join("\n");
}

function formatLineages({ lineages, policy }: Lineages, edges: Edges): string {
  if (!lineages.length)
    return 'No task here has a child. "envwright evolve" and "envwright forge" write them.';
  const rates = policy
    ? `Rates are of ${formatPolicy(policy)}.`
    : "To measure each generation, add --policy POLICY --probe 8.";
  return [...lineages.map((lineage) => formatLineage(lineage, edges)), rates].join("\n\n");
}
