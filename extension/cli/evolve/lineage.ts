import colors from "picocolors";
import type { Lineage, LineageNode, Lineages } from "../../core/evolve/lineage/lineage";
import {
  describeMutation,
  type Edges,
  probeGenerations,
  readLineagesWithEdges,
} from "../../core/use-cases/lineage";
import { printable } from "../../core/use-cases/common";
import type { CliCommand } from "../command";
import { indent, lines, titled } from "../format";
import { wholeNumber } from "../options";
import { formatMeasured, formatPolicy } from "../forge/proposal-text";
import { proposerContextOf, type ProposerOptions } from "../forge/writing";

export function addCommands(program: CliCommand): void {
  program
    .define("lineage [task]", "show which tasks came from which")
    .option("--policy <policy>", "whose pass rates to show")
    .option("--probe <n>", "first give each generation this many rollouts", wholeNumber(1))
    .performInContainers(
      async (
        { workspace, runtime, operation },
        task: string | undefined,
        options: ProposerOptions,
      ) => {
        const input = { policy: options.policy, folder: task && workspace.locate(task) };
        const context = proposerContextOf(runtime, options);
        if (options.probe) input.policy = await probeGenerations(context, input, operation);
        const found = await readLineagesWithEdges(workspace, input);
        return { json: found, text: formatLineages(found, found.edges) };
      },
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
  const details = lines(
    rate &&
      `Pass rate ${formatMeasured(rate)}${steps ? `, ${steps.mean.toFixed(1)} steps${range}` : ""}.`,
    ...(edge?.sequence ?? []).map(
      ({ kind, scenario, skill }) =>
        kind !== "same" && `${kind === "added" ? "+" : "-"} ${scenario} → ${skill}`,
    ),
    edge && describeMutation(edge.mutation),
    guess &&
      `Difficulty ${guess.before.toFixed(1)} → ${guess.after.toFixed(1)} (the model's estimate, not measured).`,
  );
  const title = `${colors.bold(printable(name))}  ${colors.dim(printable(notes.filter(Boolean).join(", ")))}`;
  return titled(title, [printable(details)]);
}

function formatLineage({ nodes, flags }: Lineage, edges: Edges): string {
  const below = (parent: string | undefined): string[] =>
    nodes
      .filter((node) => node.parent === parent)
      .flatMap((node) => [
        formatNode(node, edges[node.id]),
        ...below(node.id).map((text) => indent(text, 2)),
      ]);
  return lines(
    ...below(undefined),
    ...flags.map(({ message }) => colors.yellow(printable(message))),
  );
}

function formatLineages({ lineages, policy }: Lineages, edges: Edges): string {
  if (!lineages.length)
    return 'No task here has a child. "envwright evolve" and "envwright forge" write them.';
  const rates = policy
    ? `Rates are of ${formatPolicy(policy)}.`
    : "To measure each generation, add --policy POLICY --probe 8.";
  return [...lineages.map((lineage) => formatLineage(lineage, edges)), rates].join("\n\n");
}
