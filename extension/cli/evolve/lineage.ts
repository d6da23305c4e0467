import type { Command } from "commander";
import colors from "picocolors";
import type { Lineage, LineageNode, Lineages } from "../../core/evolve/lineage/lineage";
import {
  describeMutation,
  type Edges,
  probeGenerations,
  readLineagesWithEdges,
} from "../../core/use-cases/lineage";
import { printable } from "../../core/use-cases/common";
import { formatMeasured, formatPolicy } from "../forge/proposal-text";
import { proposerContextOf, type ProposerOptions } from "../forge/proposals";
import { indent } from "../format";
import { wholeNumber, withContainerOptions } from "../options";
import { defineCommand, perform } from "../perform";

export function addLineageCommand(program: Command): void {
  withContainerOptions(defineCommand(program, "lineage [task]", "show which tasks came from which"))
    .option("--policy <policy>", "whose pass rates to show")
    .option("--probe <n>", "first give each generation this many rollouts", wholeNumber(1))
    .action((task: string | undefined, options: ProposerOptions) =>
      perform(options, async ({ workspace, operation }) => {
        const input = { policy: options.policy, folder: task && workspace.locate(task) };
        if (options.probe)
          input.policy = await probeGenerations(
            proposerContextOf(workspace, options),
            input,
            operation,
          );
        const found = await readLineagesWithEdges(workspace, input);
        return { json: found, text: formatLineages(found, found.edges) };
      }),
    );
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
