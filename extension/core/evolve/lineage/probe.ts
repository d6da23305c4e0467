import { noPolicy, probeTasks } from "../../propose/measure/probe";
import type { ProposerContext } from "../../review/proposals/validate";
import type { Operation } from "../../util/operation";
import type { Lineages } from "./lineage";
import { loadNodes } from "./read";

/** Runs the rollouts that each generation lacks. Gives the policy to read the lineages again with. */
export async function probeLineages(
  context: ProposerContext,
  { lineages, policy }: Lineages,
  operation: Operation,
): Promise<string> {
  const spec =
    context.policy?.text ?? policy?.name ?? context.runtime.workspace.settings.run.policy;
  if (spec === undefined) throw noPolicy();
  const sound = lineages
    .flatMap(({ nodes }) => nodes)
    .filter(({ status }) => status === "task" || status === "ready");
  await probeTasks(context, await loadNodes(sound), spec, operation);
  return spec;
}
