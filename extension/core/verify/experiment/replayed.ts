import { type Action, isSubmit, type Origin, type Transition } from "../../environment/environment";
import { TerminalEnvironment } from "../../environment/terminal";
import { SOLVE_SCRIPT } from "../../task/oracle";

/** A task without an oracle, in which the oracle's command plays a rollout's commands instead. */
export class ReplayedEnvironment extends TerminalEnvironment {
  constructor(
    private readonly rollout: string[][],
    ...rest: ConstructorParameters<typeof TerminalEnvironment>
  ) {
    super(...rest);
  }

  override async step(action: Action, origin?: Origin): Promise<Transition> {
    if (action.command !== SOLVE_SCRIPT) return super.step(action, origin);
    const outputs: string[] = [];
    for (const command of this.rollout[this.state().stepIndex] ?? []) {
      // As a Stage, so that a slower machine does not run out of the agent's time.
      outputs.push((await super.step({ command }, "stage")).output);
    }
    return { output: outputs.join(""), exitCode: 0, done: false };
  }
}

/** The commands of each step. Some agents submit twice, or go on after their last submit. */
export function commandsByStep(actions: Action[], stepCount: number): string[][] {
  const steps: string[][] = [[]];
  for (const action of actions) {
    if (typeof action.command === "string") steps.at(-1)?.push(action.command);
    else if (isSubmit(action) && steps.length < stepCount) steps.push([]);
  }
  return steps;
}
