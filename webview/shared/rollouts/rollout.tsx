import type { VNode } from "preact";
import { formatCost, formatDuration, formatTokens } from "../../../extension/core/runs/wording";
import { outcomeLook } from "../looks";
import { Badge, Facts, PolicyKindLabel } from "../ui/parts";
import type { RolloutView } from "./step-row";

export function RolloutBadges({ rollout }: { rollout: RolloutView }): VNode {
  const { trial, isRunning } = rollout;
  return (
    <>
      <Badge look={outcomeLook({ ...rollout, finished: trial?.finished }, isRunning)} />
      <PolicyKindLabel kind={trial?.policy.kind} />
    </>
  );
}

export function RolloutFacts({ rollout }: { rollout: RolloutView }): VNode {
  const { agent, trial, ending, totals } = rollout;
  const { promptTokens, completionTokens, costUsd, seconds, isPartial } = totals;
  const usesModel = !trial || trial.policy.kind === "model" || trial.policy.kind === "recorded";
  const tokens =
    promptTokens === null && completionTokens === null
      ? usesModel && "unknown"
      : `${isPartial ? "at least " : ""}${formatTokens(promptTokens)} in, ${formatTokens(completionTokens)} out`;
  return (
    <Facts
      facts={{
        Policy: agent,
        Harness: trial?.harness?.name,
        "Agent steps": totals.steps.toLocaleString("en-US"),
        Time: seconds !== null && formatDuration(seconds),
        Tokens: tokens,
        Cost: costUsd !== null && formatCost(costUsd),
        Ending: ending?.text,
      }}
    />
  );
}
