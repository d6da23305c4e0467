import { readFile, realpath } from "node:fs/promises";
import { EnvwrightError, toFailure } from "../errors/errors";
import { isInside, readText, unlessMissing } from "../files/files";
import { HIDDEN } from "../util/secrets";
import { SETTINGS_FILE, type Settings } from "../workspace/settings";
import { hashText } from "../files/tree";
import type { Workspace } from "../workspace/workspace";
import type { AgentOptions } from "./agent";
import { type PolicyIdentity, storedSpec } from "./policy";
import type { Simulation } from "./simulated";
import { readSkills, SKILLS_FOLDER, WITH_SKILLS } from "./skills";

const POLICY_FORMS =
  "oracle, nop, replay:FILE, simulated:RATE, model:NAME, command:PROGRAM, recorded:FILE";

/** What a policy's name stands for. Finding that out opens no model and runs nothing. */
export type PolicyPlan = { identity: PolicyIdentity } & (
  | { type: "oracle" | "nop" }
  | { type: "replay"; file: string }
  | { type: "simulated"; simulation: Simulation }
  | { type: "agent"; model: string; typedByUser: boolean; options: AgentOptions }
);

type NamedPolicy = Settings["policies"][string];

export async function planPolicy(
  spec: string,
  workspace: Workspace,
  typedByUser = false,
): Promise<PolicyPlan> {
  if (spec.startsWith(WITH_SKILLS)) {
    const plan = await planPolicy(spec.slice(WITH_SKILLS.length), workspace, typedByUser);
    return withSkills(plan, workspace);
  }
  const named = new Map(Object.entries(workspace.settings.policies)).get(spec);
  const use = (named?.use ?? spec).trim().replace(/^model:(?=(command|recorded):)/, "");
  const isTyped = typedByUser && !named;
  const [, type = use, value = ""] = /^(\w+):(.+)$/s.exec(use) ?? [];
  const identify = (
    kind: PolicyIdentity["kind"],
    name: string,
    facts: unknown,
  ): PolicyIdentity => ({
    name: named ? spec : name,
    kind,
    hash: hashText(JSON.stringify(facts)).slice(0, 16),
  });

  if (use === "oracle" || use === "nop") {
    return { type: use, identity: { name: named ? spec : use, kind: use, hash: "" } };
  }
  if (type === "simulated" && value) {
    const simulation = { rate: rateOf(value), rates: named?.rates, workaround: named?.workaround };
    return { type, simulation, identity: identify(type, `${type}:${simulation.rate}`, simulation) };
  }
  if (type === "replay" && value) {
    const file = await locate(value, workspace, isTyped);
    const name = `${type}:${workspace.relative(file)}`;
    return { type, file, identity: identify(type, name, hashText(await readFile(file))) };
  }
  if (!["model", "command", "recorded"].includes(type) || !value) throw unknown(use, workspace);

  const options = await agentOptions(workspace, named);
  const agent = { type: "agent" as const, model: use, typedByUser: isTyped, options };
  if (type === "command" && value.includes(HIDDEN)) throw keyNotStored(value);
  if (type !== "recorded") {
    return { ...agent, identity: identify("model", storedSpec(use), [use, options]) };
  }
  const file = await locate(value, workspace, isTyped);
  const name = `${type}:${workspace.relative(file)}`;
  return { ...agent, identity: identify(type, name, hashText(await readFile(file))) };
}

/** The policy that episodes count for when another program played them. Any new name will do. */
export async function outsidePolicy(name: string, workspace: Workspace): Promise<PolicyIdentity> {
  const plan = await planPolicy(name, workspace).catch((error: unknown) => {
    if (toFailure(error).code !== "unknown-policy") throw error;
  });
  const identity = plan?.identity ?? { name, kind: "model", hash: "" };
  if (identity.kind === "model" && name.trim()) return identity;
  throw new EnvwrightError(
    "unknown-policy",
    `Another program's episodes cannot count for the policy "${name}".`,
    "Give a model, as in model:NAME, or a name of your own, as in step-200.",
  );
}

/** Its results have a name of their own, and go stale when a skill is edited. */
async function withSkills(plan: PolicyPlan, workspace: Workspace): Promise<PolicyPlan> {
  const skills = await readSkills(workspace);
  if (!skills.length) {
    throw new EnvwrightError(
      "no-skills",
      "The workspace has no skills.",
      `Write Markdown files in ${SKILLS_FOLDER}/, or learn some with "envwright skills learn".`,
    );
  }
  const { name, hash } = plan.identity;
  const identity = {
    ...plan.identity,
    name: WITH_SKILLS + name,
    hash: hashText(JSON.stringify([hash, skills.map(({ text }) => text)])).slice(0, 16),
  };
  return plan.type === "agent"
    ? { ...plan, identity, options: { ...plan.options, skills } }
    : { ...plan, identity };
}

function rateOf(text: string): number {
  const rate = text.trim() ? Number(text) : NaN;
  if (rate >= 0 && rate <= 1) return rate;
  throw new EnvwrightError(
    "unknown-policy",
    `"${text}" is not a pass rate.`,
    "Give a number from 0 to 1, as in simulated:0.5.",
  );
}

function keyNotStored(command: string): EnvwrightError {
  return new EnvwrightError(
    "key-not-stored",
    `A key is never stored, so the command "${command}" is not whole.`,
    `Type the policy again, with what ${HIDDEN} stands for (--policy on the command line).`,
  );
}

function unknown(spec: string, { settings }: Workspace): EnvwrightError {
  const names = Object.keys(settings.policies).join(", ");
  return new EnvwrightError(
    "unknown-policy",
    `"${spec}" is not a policy.`,
    `Use ${POLICY_FORMS}, or a name from [policies] in ${SETTINGS_FILE}${names ? ` (${names})` : ""}.`,
  );
}

async function agentOptions(workspace: Workspace, named?: NamedPolicy): Promise<AgentOptions> {
  const shared = workspace.settings.agent;
  const { format, temperature, max_reply_tokens, reasoning_effort, extra_body } = {
    ...shared,
    ...named,
  };
  const source = named && (named.system_prompt ?? named.system_prompt_file) ? named : shared;
  const file = source.system_prompt_file;
  const system_prompt = file
    ? await readText(await locate(file, workspace, false))
    : source.system_prompt;
  return { format, temperature, max_reply_tokens, system_prompt, reasoning_effort, extra_body };
}

/** A path that a workspace file gave must stay in the workspace: its text may go to a model. */
async function locate(given: string, workspace: Workspace, typedByUser: boolean): Promise<string> {
  const file = workspace.resolve(given);
  const real = await unlessMissing(realpath(file));
  if (!real)
    throw new EnvwrightError("no-such-path", `${given} does not exist.`, "Check the path.");
  if (typedByUser || isInside(await realpath(workspace.root), real)) return file;
  throw new EnvwrightError(
    "path-leaves-folder",
    `A file in the workspace names ${given}, which lies outside it.`,
    "Copy that file into the workspace, or type the policy yourself (--policy on the command line).",
  );
}
