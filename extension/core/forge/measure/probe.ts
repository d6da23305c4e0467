import { EnvwrightError } from "../../errors/errors";
import { isSound } from "../../propose/funnel";
import {
  loadParentAndChild,
  noPolicy,
  recordRates,
  USUAL_PROBES,
} from "../../propose/measure/probe";
import type { RatedPolicy } from "../../propose/measure/rates";
import type { Proposal } from "../../review/proposals/proposal";
import { listProposals } from "../../review/proposals/store";
import type { ProposerContext } from "../../review/proposals/validate";
import { policyNameOf } from "../../runs/rates/choose-policy";
import type { Operation } from "../../util/operation";
import { forgeDetailsOf } from "../details";
import { readPairs } from "./pairs";
import { type Calibration, calibrationOf } from "./refit";

/** Probes Forge's ready and accepted children with the policy of their plan, and fits the shifts and the effects. */
export async function probeChildren(
  context: ProposerContext,
  operation: Operation,
): Promise<Calibration & { policy: RatedPolicy }> {
  const { workspace } = context.runtime;
  const children: Proposal[] = [];
  for (const proposal of (await listProposals(workspace)).proposals) {
    if (!forgeDetailsOf(proposal) || !isSound(proposal)) continue;
    // An accepted child, or its parent, may have been deleted since.
    if (await loadParentAndChild(workspace, proposal).catch(() => undefined))
      children.push(proposal);
  }
  if (!children.length) {
    const message = "Forge has no ready or accepted child.";
    throw new EnvwrightError("no-children", message, "Write some.", { action: { kind: "forge" } });
  }
  const [planned, ...others] = new Set(
    children.flatMap((child) => forgeDetailsOf(child)?.policy ?? []),
  );
  const spec = context.policy?.text ?? (others.length ? undefined : planned);
  if (spec === undefined) throw noPolicy();
  const trials = context.trials ?? USUAL_PROBES;
  await recordRates({ ...context, trials }, children, spec, operation);
  const name = await policyNameOf(spec, workspace, context.access);
  const pairs = await readPairs(workspace, name);
  return { policy: { name, label: pairs[0]?.after.label }, ...calibrationOf(pairs) };
}
