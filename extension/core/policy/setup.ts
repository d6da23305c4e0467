// A set-up is what a policy's name leaves open, though it moves the pass rate: the endpoint, the
// budgets, the arguments and the sandbox of an agent of Harbor, an imported
// agent's version. A rate is of one name and one set-up.
import { endpointOf, type ModelAccess } from "../model/open";
import { HIDDEN, hideKey, hideSecrets, isSecretName } from "../util/secrets";
import type { Settings } from "../workspace/settings";
import { compareText } from "../util/text";
import { hashText } from "../files/tree";
import { isTable } from "../files/toml";
import { HARBOR_PREFIX, harborChoice, providerOf, scriptOf } from "./harbor";
import { BUDGET_NAMES, type Budgets, type PolicyIdentity } from "./policy";

/** The policy of served episodes, where the user names none. */
export const TRAINER = "trainer";

/** The parts of a set-up, by name. It is stored as text: "endpoint=localhost:8000, max-steps=30". */
export type Setup = Map<string, string>;

const LONGEST_VALUE = 60;

/** A value with characters that a label cannot hold becomes a hash, as does the end of a long one. */
function labelValue(given: string): string {
  const text = given.replaceAll(HIDDEN, "***");
  const isPlain = /^[^\s,='[\]\p{Cc}]+$/u.test(text);
  if (isPlain && text.length <= LONGEST_VALUE) return text;
  return `${isPlain ? text.slice(0, LONGEST_VALUE - 9) : ""}#${hashText(text).slice(0, 8)}`;
}

export function formatSetup(setup: Iterable<[string, string]>): string {
  return [...setup]
    .sort(([a], [b]) => compareText(a, b))
    .map(([name, value]) => `${labelValue(name)}=${labelValue(value)}`)
    .join(", ");
}

export function parseSetup(text = ""): Setup {
  const parts = [...text.matchAll(/([^\s,=]+)=([^\s,]+)/g)];
  return new Map(parts.map(([, name = "", value = ""]) => [name, value]));
}

/** How a label shows a part, also one that the set-up lacks. */
export function taskStepOf(setup: Setup, name: string): string {
  return setup.get(name) ?? (name === "endpoint" ? "unknown" : "none");
}

/** Splits a label such as "model:m [max-steps=30]". A plain name has no parts. */
export function parseLabel(label: string): { name: string; parts: Setup } {
  const [, name = label, parts] = /^(.+) \[((?:[^\s,=]+=[^\s,]+(?:, ?)?)+)\]$/s.exec(label) ?? [];
  return { name, parts: parseSetup(parts) };
}

export function formatLabel(name: string, parts: Iterable<[string, string]>): string {
  const text = formatSetup(parts);
  return text ? `${name} [${text}]` : name;
}

/** A name that the user made up stands for one policy, whatever it ran on. */
export function isOwnName(name: string): boolean {
  const bare = parseLabel(name).name.replace(/^(skills\+)+/, "");
  const isBuiltIn = /^(oracle$|nop$|(model|command|recorded|replay|simulated|harbor):)/.test(bare);
  return !isBuiltIn && bare !== TRAINER;
}

/** A name selects all its set-ups, and a label those that have its parts. */
export function selects(label: string, policy: Pick<PolicyIdentity, "name" | "setup">): boolean {
  const { name, parts } = parseLabel(label);
  if (name !== parseLabel(policy.name).name) return false;
  const setup = parseSetup(policy.setup);
  return [...parts].every(([part, value]) => taskStepOf(setup, part) === value);
}

/** Whether their rollouts belong in one rate. Either may go by its label. */
export function isSameSetup(a: PolicyIdentity, b: PolicyIdentity): boolean {
  return parseLabel(a.name).name === parseLabel(b.name).name && a.setup === b.setup;
}

/** Such as "localhost:8000" for "http://me:pass@localhost:8000/v1/?key=1". */
export function shortAddress(address: string): string | undefined {
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address)) return undefined;
  const { host, pathname } = new URL(address);
  return host + hideSecrets(pathname).replace(/(\/v1)?\/*$/, "");
}

/** An agent's arguments as parts. A secret is left out, so a new key makes no new set-up. */
export function argumentParts(table: Record<string, unknown>, prefix = ""): [string, string][] {
  return Object.entries(table).flatMap(([name, value]): [string, string][] => {
    if (value === null || value === undefined || isSecretName(name)) return [];
    if (isTable(value)) return argumentParts(value, `${prefix}${name}.`);
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return [[prefix + name, shortAddress(text) ?? hideSecrets(text)]];
  });
}

/** Empty for any policy but an agent of Harbor. */
function harborParts(name: string, settings: Settings, access: ModelAccess): [string, string][] {
  const choice = harborChoice(name.replace(/^(skills\+)+/, ""), settings);
  if (!choice) return [];
  const { args, env, sandbox, sandboxArgs } = choice;
  const { address, key } = providerOf(choice, access);
  const endpoint = address && !scriptOf(choice) ? hideKey(address, key) : undefined;
  // Under `args`, no argument can take the name of a budget or another part.
  const parts = argumentParts({ args, env, endpoint, sandbox, "sandbox-args": sandboxArgs });
  // A label has "none" for a part that is not set, and reasoning_effort = "none" is another matter.
  return parts.map(([part, value]) => [
    labelValue(part),
    value === "none" ? '"none"' : labelValue(value),
  ]);
}

/** Unset where the model lies on no endpoint, or none is set up. */
function endpointPart(model: string, access: ModelAccess): string | undefined {
  const name = /^(?:skills\+)*model:(.*)/s.exec(model)?.[1];
  const isHosted = Object.keys(access.kinds ?? {}).some((kind) => name?.startsWith(`${kind}:`));
  if (name === undefined || isHosted) return undefined;
  const { baseUrl, apiKey } = endpointOf(access);
  if (baseUrl) return shortAddress(hideKey(baseUrl, apiKey)) ?? shortAddress(baseUrl);
  return apiKey ? "api.openai.com" : undefined;
}

function mapBudgets(read: (budget: keyof Budgets, name: string) => number | undefined): Budgets {
  const names = Object.entries(BUDGET_NAMES) as [keyof Budgets, string][];
  return Object.fromEntries(names.map(([budget, name]) => [budget, read(budget, name)]));
}

function usesModel({ kind }: Pick<PolicyIdentity, "kind">): boolean {
  return kind === "model" || kind === "recorded";
}

/** What is not `given` comes from the policy's set-up, or without one from the settings. */
export function budgetsOf(policy: PolicyIdentity, { run }: Settings, given: Budgets = {}): Budgets {
  const setup = parseSetup(policy.setup);
  const isHarbors = policy.runner === "harbor" || policy.name.startsWith(HARBOR_PREFIX);
  const usual: Budgets =
    policy.setup === undefined
      ? {
          // A script ends by itself, and cutting a long oracle short by default would fail a sound task.
          maxSteps: usesModel(policy) && !isHarbors ? run.max_steps : undefined,
          // An agent of Harbor is measured as a trainer runs it: within its own limits.
          stepTimeoutSec: isHarbors ? undefined : run.step_timeout_sec,
          agentTimeoutMultiplier: run.agent_timeout_multiplier,
          maxTimeSec: run.max_time_sec,
          maxTokens: run.max_tokens,
          maxCostUsd: run.max_cost_usd,
        }
      : mapBudgets((_, name) => Number(setup.get(name)) || undefined);
  return mapBudgets((budget) => given[budget] ?? usual[budget]);
}

/** The policy with these budgets in its set-up. One that changes nothing is left out. */
export function withBudgets(policy: PolicyIdentity, budgets: Budgets): PolicyIdentity {
  const { agentTimeoutMultiplier: multiplier } = budgets;
  const telling: Budgets = {
    ...budgets,
    agentTimeoutMultiplier: multiplier === 1 ? undefined : multiplier,
    ...(!usesModel(policy) && { maxTokens: undefined, maxCostUsd: undefined }),
  };
  const names = Object.entries(BUDGET_NAMES) as [keyof Budgets, string][];
  return withParts(
    policy,
    names.map(([budget, name]) => [name, telling[budget]?.toString()]),
  );
}

/** Sets parts of the set-up, and removes those that are undefined or "none". */
export function withParts(
  policy: PolicyIdentity,
  parts: Iterable<[string, string | undefined]>,
): PolicyIdentity {
  if (isOwnName(policy.name)) return policy;
  const setup = parseSetup(policy.setup);
  for (const [name, value] of parts) {
    if (value === undefined || value === "none") setup.delete(name);
    else setup.set(name, value);
  }
  return { ...policy, setup: formatSetup(setup) };
}

/** The policy as it would run now: on the endpoint that is set up, with the budgets of the settings. */
export function withCurrentSetup(
  policy: PolicyIdentity,
  settings: Settings,
  access: ModelAccess,
): PolicyIdentity {
  const budgeted = withBudgets(policy, budgetsOf(policy, settings));
  return withParts(budgeted, [
    ["endpoint", endpointPart(policy.name, access)],
    ...harborParts(policy.name, settings, access),
  ]);
}

/** The set-up without what a job keeps by itself: its budgets, and the endpoint while it has results. */
export function argumentsOf({ setup }: PolicyIdentity): string {
  const kept = [...Object.values(BUDGET_NAMES), "endpoint", "harness-steps"];
  return formatSetup([...parseSetup(setup)].filter(([part]) => !kept.includes(part)));
}

/** The policy as a job runs it. A harness's own limit of steps is part of the harness. */
export function withJobSetup(
  policy: PolicyIdentity,
  settings: Settings,
  { limits, harness }: { limits?: Budgets; harness?: { maxSteps?: number } },
): PolicyIdentity {
  const own = harness?.maxSteps;
  const isOverridden = own !== undefined && own !== (limits?.maxSteps ?? own);
  const budgeted = withBudgets(policy, budgetsOf(policy, settings, limits));
  return withParts(budgeted, [["harness-steps", isOverridden ? "overridden" : undefined]]);
}
