// The set-up of a trial that Harbor ran.
import * as z from "zod";
import { argumentParts, formatSetup } from "../../policy/setup";
import { isTable } from "../../files/toml";

const anything = z.unknown().optional();

/** What bears on the agent's chances, of a trial's `config`. */
export const foreignConfigSchema = z.object({
  timeout_multiplier: anything,
  agent_timeout_multiplier: anything,
  agent: z
    .object({
      override_timeout_sec: anything,
      max_timeout_sec: anything,
      kwargs: anything,
      env: anything,
    })
    .optional(),
});

interface ForeignAgent {
  version?: string;
  provider?: string;
  config?: z.infer<typeof foreignConfigSchema>;
}

/** The trials of a job share their set-up, so it is worked out once. */
let last = { key: "", setup: "" };

export function foreignSetup(agent: ForeignAgent): string {
  const key = JSON.stringify(agent);
  if (key !== last.key) last = { key, setup: formatSetup(stepsOf(agent)) };
  return last.setup;
}

function stepsOf({ version, provider, config = {} }: ForeignAgent): [string, string][] {
  const { kwargs, env, override_timeout_sec, max_timeout_sec } = config.agent ?? {};
  const multiplier = config.agent_timeout_multiplier ?? config.timeout_multiplier;
  return argumentParts({
    ...(isTable(kwargs) && kwargs),
    env,
    "agent-version": version,
    "model-provider": provider,
    "agent-timeout": override_timeout_sec,
    "max-agent-timeout": max_timeout_sec,
    "agent-timeout-multiplier": multiplier === 1 ? undefined : multiplier,
  });
}
