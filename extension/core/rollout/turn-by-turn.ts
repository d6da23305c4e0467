import type { Policy } from "../policy/policy";
import { toAtifStep } from "../runs/trajectory/steps";
import type { Agent } from "./agent";
import { playEpisode } from "./episode";

/** The agent that asks a policy for one move a turn, in the host's environments. */
export function turnByTurn(policy: Policy): Agent {
  const { identity, needsSolution, price, warnings } = policy;
  return {
    identity,
    needsSolution,
    price,
    warnings,
    check: (host, { tasks }) => host.check(tasks),
    run(host, { addStep, ...episode }, operation) {
      let steps = 0;
      return playEpisode(
        host,
        { ...episode, policy, onStep: (step) => addStep(toAtifStep(step, ++steps)) },
        operation,
      );
    },
  };
}
