// The agent and its budgets, as Harbor's configuration has them.
import { EnvwrightError } from "../errors/errors";
import { isTable } from "../files/toml";
import type { HarborChoice } from "../policy/harbor";
import { BUDGET_NAMES, type Budgets } from "../policy/policy";
import type { Task } from "../task/task";
import { SETTINGS_FILE } from "../workspace/settings";

type Args = HarborChoice["args"];

const withMaxTurns = (args: Args, max_turns: number): Args => ({ ...args, max_turns });

/** Harbor has no limit of steps. These agents have one of their own. */
const STEP_LIMITS = new Map<string, (args: Args, steps: number) => Args>([
  ["terminus-2", withMaxTurns],
  ["claude-code", withMaxTurns],
  [
    "mini-swe-agent",
    (args, step_limit) => {
      const config = isTable(args.config) ? args.config : {};
      const agent = { ...(isTable(config.agent) && config.agent), step_limit };
      return { ...args, config: { ...config, agent } };
    },
  ],
  ["oracle", (args) => args],
  ["nop", (args) => args],
]);

/** A rate must not be labelled with a budget that nothing kept. */
export function refuseUnkeptBudgets({ agent }: HarborChoice, budgets: Budgets): void {
  const unkept: (keyof Budgets)[] = ["stepTimeoutSec", "maxTokens", "maxCostUsd"];
  if (!STEP_LIMITS.has(agent)) unkept.push("maxSteps");
  const names = unkept
    .filter((name) => budgets[name] !== undefined)
    .map((name) => BUDGET_NAMES[name]);
  if (!names.length) return;
  throw new EnvwrightError(
    "budget-not-kept",
    `Harbor cannot hold ${agent} to this budget: ${names.join(", ")}.`,
    `Take it out of the run, its harness or [run] in ${SETTINGS_FILE}. If the agent has such a limit of its own, give it under args in [harbor.agents.${agent}].`,
  );
}

export function agentConfig(choice: HarborChoice, budgets: Budgets = {}, task?: Task): object {
  const { agent, model, args, env } = choice;
  const { maxSteps, maxTimeSec, agentTimeoutMultiplier = 1 } = budgets;
  // Harbor applies the multiplier last, and caps only a time that the task has set.
  const cap = maxTimeSec && maxTimeSec / agentTimeoutMultiplier;
  const isTimed = task?.steps.every((step) => step.agent.timeoutSec !== undefined);
  return {
    name: agent,
    model_name: model,
    kwargs: (maxSteps && STEP_LIMITS.get(agent)?.(args, maxSteps)) || args,
    env,
    [isTimed ? "max_timeout_sec" : "override_timeout_sec"]: cap,
  };
}
