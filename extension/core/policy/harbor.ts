// What `harbor:AGENT/MODEL` stands for, given the settings.
import { EnvwrightError } from "../errors/errors";
import { endpointOf, type ModelAccess } from "../model/open";
import type { HarborAgentSettings, Settings } from "../workspace/settings";

export const HARBOR_PREFIX = "harbor:";

export interface HarborChoice extends Required<HarborAgentSettings> {
  /** One of Harbor's names, or a Python class as `module:Class`. */
  agent: string;
  /** As Harbor takes it, such as `openai/gpt-5`. */
  model?: string;
  sandbox: string;
  sandboxArgs: Record<string, unknown>;
}

/** Undefined for any other policy. A named policy's arguments are laid over those of its agent. */
export function harborChoice(
  use: string,
  { harbor }: Settings,
  named: HarborAgentSettings = {},
): HarborChoice | undefined {
  const [, agent, model] = /^harbor:([\w][\w.:@-]*)(?:\/(\S+))?$/.exec(use) ?? [];
  if (!agent) return undefined;
  const shared = new Map(Object.entries(harbor.agents)).get(agent);
  return {
    agent,
    model,
    args: { ...shared?.args, ...named.args },
    env: { ...shared?.env, ...named.env },
    sandbox: harbor.sandbox,
    sandboxArgs: harbor.sandbox_args,
  };
}

export function notAHarborPolicy(use: string): EnvwrightError {
  return new EnvwrightError(
    "unknown-policy",
    `"${use}" names no agent of Harbor.`,
    "Write harbor:AGENT/MODEL, as in harbor:terminus-2/openai/gpt-5.",
  );
}

/** Harbor's own two scripts, which need no model. */
export function scriptOf({ agent }: HarborChoice): "oracle" | "nop" | undefined {
  return agent === "oracle" || agent === "nop" ? agent : undefined;
}

/** Where the model is served. The names are those of host variables, by LiteLLM's convention. */
export interface Provider {
  keyName: string;
  key?: string;
  addressName: string;
  /** Unset for the provider's own API. */
  address?: string;
}

export function providerOf({ agent, model }: HarborChoice, access: ModelAccess): Provider {
  const usual = agent === "claude-code" ? "anthropic" : "openai";
  const prefix = (/^([\w-]+)\//.exec(model ?? "")?.[1] ?? usual).toUpperCase().replaceAll("-", "_");
  const keyName = `${prefix}_API_KEY`;
  if (prefix === "OPENAI") {
    const { baseUrl, apiKey } = endpointOf(access);
    return { keyName, key: apiKey, addressName: "OPENAI_BASE_URL", address: baseUrl };
  }
  const [addressName = `${prefix}_BASE_URL`] = [`${prefix}_BASE_URL`, `${prefix}_API_BASE`].filter(
    (name) => process.env[name],
  );
  const [key, address] = [keyName, addressName].map((name) => process.env[name] || undefined);
  return { keyName, key, addressName, address };
}
