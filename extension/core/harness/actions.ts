import { type Action, isSubmit, type Transition } from "../environment/environment";
import { type ProgramCall, programsIn } from "../task/shell";

function commandOf(action: Action): string | undefined {
  return typeof action.command === "string" ? action.command : undefined;
}

/** An action as a person would name it. */
export function describeAction(action: Action): string {
  return isSubmit(action) ? "submit" : (commandOf(action) ?? JSON.stringify(action));
}

export function programsOf(action: Action): ProgramCall[] {
  try {
    return programsIn(commandOf(action) ?? "");
  } catch {
    // An agent may type anything, even what overflows the parser's stack.
    return [];
  }
}

export function blockReason(transition: Transition): string | undefined {
  return transition.harness?.interventions.find(({ kind }) => kind === "blocked")?.reason;
}
