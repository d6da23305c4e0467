import type { Action, Block, Program, Result, State } from "./hook-types";

const MOST_LINES = 40;

function edits({ name, args }: Program): boolean {
  return name === "patch" || (name === "sed" && args.some((arg) => arg.startsWith("-i")));
}

function runsCode({ name }: Program): boolean {
  return /^(python3?|pytest)$/.test(name);
}

export function filterAction(action: Action, state: State): Action | Block {
  if (!action.submit) return action;
  const programs = state.history.flatMap((turn) => (turn.blocked ? [] : turn.programs));
  const hasRunIt = programs.findLastIndex(runsCode) > programs.findLastIndex(edits);
  return hasRunIt ? action : { block: "Run the code after your last change, then submit." };
}

export function modifyTransition(action: Action, result: Result): Result {
  const lines = result.output.trimEnd().split("\n");
  if (lines.length <= MOST_LINES) return result;
  const notice = `[${lines.length - MOST_LINES} more lines were cut]`;
  return { ...result, output: [...lines.slice(0, MOST_LINES), notice].join("\n") };
}

export function filterObservation(text: string, state: State<{ warned: boolean }>): string {
  // The first text of an episode is the instruction.
  if (state.memory.warned) return text;
  state.memory.warned = true;
  return `${text}\nThis terminal shows at most ${MOST_LINES} lines for each command.`;
}
