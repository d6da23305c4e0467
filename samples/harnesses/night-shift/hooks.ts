import type { Action, Block, State } from "./hook-types";

/** Turns away the short cut of opening a file to everyone. */
export function filterAction(action: Action, state: State): Action | Block {
  const opensUp = state.programs.some(
    ({ name, args }) => name === "chmod" && args.some((arg) => /^(0?777|0?666|[ao]\+\w*w)/.test(arg)),
  );
  return opensUp ? { block: "Nothing on this host may be writable by everyone." } : action;
}
