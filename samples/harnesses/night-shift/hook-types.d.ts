// The types of Envwright's hooks. A hook file exports any of:
//
//   filterAction(action: Action, state: State): Action | Block
//   modifyTransition(action: Action, result: Result, state: State): Result
//   filterObservation(text: string, state: State): string
//
// Hooks are synchronous, and have no modules, files, network or process.

/** In a terminal task, `{ command }` or `{ submit: true }`. */
export interface Action {
  /** Unset in a submit. */
  command?: string;
  submit?: boolean;
  /** A remote environment takes fields of its own. */
  [field: string]: unknown;
}

/** Refuses an action. The agent is shown the reason, and loses the turn. */
export interface Block {
  block: string;
}

export interface Result {
  output: string;
  /** Null when no command ran. */
  exitCode: number | null;
}

/** One program that a command runs. */
export interface Program {
  /** Without its folder: "sed" for /usr/bin/sed. */
  name: string;
  args: string[];
}

export interface Turn {
  /** As `filterAction` passed it on, or as it was asked if it was blocked. */
  action: Action;
  /** As this Contract passed it on. */
  result: Result;
  programs: Program[];
  /** This Contract blocked it. */
  blocked: boolean;
}

export interface State<Memory = Record<string, unknown>> {
  /** The turns before this one: 0 in the first. A Stage's actions do not count. */
  step: number;
  /** Those turns, oldest first. */
  history: Turn[];
  /** Yours to change. It starts as `{}` in each episode. */
  memory: Partial<Memory>;
  /**
   * The programs in this turn's command, also in pipelines, substitutions, `sudo …` and
   * `bash -c '…'`. It has `sed` for `cat x | sed p`, and not for `echo used`.
   */
  programs: Program[];
}
