// Naming and opening the policy that plays and the model that writes.
import { EnvwrightError } from "../errors/errors";
import { type ModelSpec, parseModel } from "../model/spec";
import { parsePolicy, type PolicySpec } from "../policy/spec";
import type { Workspace } from "../workspace/workspace";

export { openModel } from "../model/open";
export { parseModel } from "../model/spec";
export { policyLabel, programOf } from "../policy/policy";
export { parsePolicy } from "../policy/spec";
export { openPolicy } from "../rollout/open-policy";
export { HIDDEN } from "../util/secrets";

export function typedPolicy(text: string | undefined): PolicySpec | undefined {
  return text === undefined ? undefined : parsePolicy(text, "user");
}

export function typedModel(text: string | undefined): ModelSpec | undefined {
  return text === undefined ? undefined : parseModel(text, "user");
}

/** The policy that the user chose, or else the default in the settings. */
export function policyOrDefault({ settings }: Workspace, chosen?: PolicySpec): PolicySpec {
  const spec = chosen ?? parsePolicy(settings.run.policy ?? "", "workspace");
  if (spec.text) return spec;
  throw new EnvwrightError(
    "no-policy",
    "No policy is named.",
    "Name one, such as model:NAME, or simulated:0.5 to try it without a model.",
    { action: { kind: "set-option", option: "policy" } },
  );
}
