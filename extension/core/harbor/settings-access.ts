// What the settings would have Harbor do on this machine. Harbor trusts its configuration, and a
// workspace's files are not trusted, so whatever is not known to be harmless needs consent.
import { EnvwrightError } from "../errors/errors";
import { isTable } from "../files/toml";
import type { SpecOrigin } from "../model/spec";
import type { HarborChoice } from "../policy/harbor";
import { hostVariable } from "../sandbox/consent";
import type { Consent } from "../sandbox/sandbox";
import { SETTINGS_FILE } from "../workspace/settings";
import type { Variables } from "./program";
import { isClass } from "./variables";

/** Arguments whose text Harbor takes for no file, module or command of this machine. */
const HARMLESS_ARGS = new Set(
  `allowed_tools api_base api_key append_system_prompt base_url cost_limit disallowed_tools
  extra_body extra_headers fallback_model litellm_model_registry max_budget_usd model_info
  parser_name permission_mode reasoning_effort reasoning_summary session_id session_id_headers stop
  system_prompt thinking trajectory_config version web_search`.split(/\s+/),
);
/** Tables that Terminus hands to LiteLLM, whose own arguments can name files and callbacks. */
const NESTED_ARGS = new Set(["llm_kwargs", "llm_call_kwargs"]);
const HARMLESS_SANDBOX_ARGS = new Set(["region", "app_name", "snapshot_template_name"]);
/** Others may tell Harbor to upload a login file, as CODEX_AUTH_JSON_PATH does. */
const HARMLESS_VARIABLES =
  /_(BASE_URL|API_BASE|API_KEY|API_VERSION|AUTH_TOKEN|MODEL|TOKENS|REGION)$|^(MSWEA_|DISABLE_)|^LITELLM_LOCAL_MODEL_COST_MAP$/;

/** In words. `origin` says who named the policy: the user may name a class themselves. */
export function hostAccessIn(choice: HarborChoice, origin: SpecOrigin): string[] {
  const { agent, args, env, sandbox, sandboxArgs } = choice;
  // An inline `config` is written into the container. As text it is the name of a file.
  const { config, ...others } = args;
  const isInline = isTable(config) && ["mini-swe-agent", "claude-code", "codex"].includes(agent);
  return [
    ...(isClass(agent) && origin !== "user" ? [`the Python class ${agent}`] : []),
    ...(isClass(sandbox) ? [`the Python class ${sandbox}`] : []),
    ...unknownArgs(isInline ? others : args, HARMLESS_ARGS).map((name) => `the argument ${name}`),
    ...unknownArgs(sandboxArgs, HARMLESS_SANDBOX_ARGS).map(
      (name) => `the sandbox's argument ${name}`,
    ),
    ...Object.keys(env)
      .filter((name) => !HARMLESS_VARIABLES.test(name))
      .map((name) => `the variable ${name}`),
  ];
}

function unknownArgs(args: Record<string, unknown>, harmless: Set<string>): string[] {
  return Object.entries(args).flatMap(([name, value]) => {
    if (NESTED_ARGS.has(name) && isTable(value))
      return unknownArgs(value, harmless).map((inner) => `${name}.${inner}`);
    // LiteLLM reads a variable or a file for a value that begins like this.
    const isLookup = /"(os\.environ|oidc)\//.test(JSON.stringify(value));
    const isPlain = typeof value === "number" || typeof value === "boolean";
    return isPlain || (harmless.has(name) && !isLookup) ? [] : [name];
  });
}

/** `variables` are those that Harbor will have. */
export function requireConsentToSettings(
  choice: HarborChoice,
  origin: SpecOrigin,
  variables: Variables,
  consent: Consent,
): void {
  const access = consent.hostAccess ? [] : hostAccessIn(choice, origin);
  if (access.length) {
    throw new EnvwrightError(
      "needs-consent",
      `A file in the workspace gives Harbor ${access.join(", ")}, with which it may read files or run code on this machine.`,
      "If you trust the workspace, allow it.",
      { action: { kind: "allow-host-access" } },
    );
  }
  for (const value of Object.values(choice.env)) {
    const [, name, fallback] = /^\$\{([^}:]+)(?::-(.*))?\}$/.exec(value) ?? [];
    if (!name) continue;
    if (consent.variables.includes(name)) {
      hostVariable(name, variables[name] ?? fallback, consent, SETTINGS_FILE);
    } else if (name in variables || fallback === undefined) {
      throw new EnvwrightError(
        "needs-consent",
        `The settings of ${choice.agent} ask for the host variable ${name}.`,
        "If you trust the workspace, allow it.",
        { action: { kind: "allow-host-access", variable: name } },
      );
    }
  }
}
