// From what `--policy` says to the rates that it means.
import type { ModelAccess } from "../../model/open";
import type { PolicyIdentity } from "../../policy/policy";
import {
  formatLabel,
  isOwnName,
  parseLabel,
  selects,
  withCurrentSetup,
  withParts,
} from "../../policy/setup";
import { planPolicy } from "../../policy/spec";
import { EnvwrightError } from "../../errors/errors";
import { exists } from "../../files/files";
import { groupBy } from "../../util/group";
import type { Workspace } from "../../workspace/workspace";
import { listJobs } from "../jobs/jobs";
import { labelTrials } from "./labels";
import type { Rate } from "./rates";

type Candidate = Pick<Rate, "policy" | "count">;

/** `spec` as results spell it, such as `simulated:0.5` for `simulated:.50`. It may select several set-ups. */
export async function selectorOf(spec: string, workspace: Workspace): Promise<string> {
  const { name: given, parts } = parseLabel(spec);
  // Results name a file from the root, and the user may have typed it from a folder below.
  const [, prefix, file] = /^((?:skills\+)*(?:replay|recorded):)(.+)$/s.exec(given) ?? [];
  const isTyped = prefix && file && (await exists(workspace.locate(file)));
  const name = isTyped ? prefix + workspace.relative(workspace.locate(file)) : given;
  const plan = await planPolicy({ name, origin: "workspace" }, workspace).catch(() => undefined);
  return formatLabel(plan?.identity.name ?? name, parts);
}

/** The label of the one set-up that `spec` means. */
export async function policyNameOf(
  spec: string,
  workspace: Workspace,
  access: ModelAccess = {},
): Promise<string> {
  const selector = await selectorOf(spec, workspace);
  if (isOwnName(selector)) return selector;
  const candidates = labelTrials(await listJobs(workspace), workspace.settings).map(
    ({ policy, trials }) => ({ policy, count: trials.filter((t) => t.reward !== null).length }),
  );
  return chooseSetup(selector, candidates, workspace, { access, code: "which-setup" });
}

/** The plain rates of `spec`. Without one, those of the one model policy that has runs. */
export async function ratesOfPolicy(
  workspace: Workspace,
  rates: Rate[],
  spec?: string,
): Promise<{ policy: string; rates: Rate[] }> {
  const plain = rates.filter((rate) => !rate.harness);
  const selector = spec === undefined ? onlyModel(plain) : await selectorOf(spec, workspace);
  const code = spec === undefined ? "which-policy" : "which-setup";
  const policy = chooseSetup(selector, plain, workspace, { access: {}, code });
  return { policy, rates: plain.filter((rate) => rate.policy.name === policy) };
}

function onlyModel(rates: Rate[]): string {
  const models = rates.filter(({ policy }) => policy.kind === "model");
  const [only, ...others] = new Set(models.map(({ policy }) => parseLabel(policy.name).name));
  if (only && !others.length) return only;
  const choices = [...new Set(rates.map(({ policy }) => policy.name))].join(", ");
  throw new EnvwrightError(
    "which-policy",
    only ? "Several model policies have runs." : "No model policy has run these tasks.",
    choices ? `Choose a policy. These have runs: ${choices}.` : "Measure them first.",
    { action: choices ? { kind: "set-option", option: "policy" } : { kind: "run-rollouts" } },
  );
}

/** The only set-up that has results, or else the one that a run would have now. */
function chooseSetup(
  selector: string,
  candidates: Candidate[],
  { settings }: Workspace,
  { access, code }: { access: ModelAccess; code: string },
): string {
  const selected = [...groupBy(candidates, ({ policy }) => policy.name).values()].filter(
    ([{ policy }]) => selects(selector, policy),
  );
  const measured = selected.filter((own) => own.some(({ count }) => count));
  const policies = (measured.length ? measured : selected).map(([{ policy }]) => policy);
  const [first, second] = policies;
  if (!first || !second) return first?.name ?? selector;

  const { name, parts } = parseLabel(selector);
  const fresh = withCurrentSetup({ ...first, name, setup: undefined }, settings, access);
  const current = withParts(fresh, parts);
  const anywhere = (policy: PolicyIdentity): PolicyIdentity =>
    withParts(policy, [["endpoint", undefined]]);
  const hasEndpoint = (policy: PolicyIdentity): boolean => anywhere(policy).setup !== policy.setup;
  // Reading rates needs no endpoint, and older records name none. Then the budgets decide.
  const view =
    hasEndpoint(current) && policies.some(hasEndpoint) ? (each: PolicyIdentity) => each : anywhere;
  const [match, rival] = policies.filter((each) => view(each).setup === view(current).setup);
  if (match && !rival) return match.name;
  throw new EnvwrightError(
    code,
    `${selector} has run in ${policies.length} set-ups, whose rates are kept apart.`,
    `Choose one: ${policies.map((each) => `'${each.name}'`).join(" or ")}.`,
    { action: { kind: "set-option", option: "policy" } },
  );
}
