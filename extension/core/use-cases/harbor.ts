// What a front end needs to know before an agent of Harbor plays.
import type { ModelAccess } from "../model/open";
import { providerOf, scriptOf } from "../policy/harbor";
import { planPolicy, type PolicySpec } from "../policy/spec";
import type { Workspace } from "../workspace/workspace";

export { findHarbor } from "../harbor/program";

/** The variable of the key that this policy would use under Harbor, if there is such a key. */
export async function harborKeyOf(
  spec: PolicySpec,
  workspace: Workspace,
  access: ModelAccess,
): Promise<string | undefined> {
  // Whatever is wrong with the name is told when the policy is opened.
  const plan = await planPolicy(spec, workspace).catch(() => undefined);
  if (plan?.type !== "harbor" || scriptOf(plan.choice)) return undefined;
  const { key, keyName } = providerOf(plan.choice, access);
  return key && keyName;
}
