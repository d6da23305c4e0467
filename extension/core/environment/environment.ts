import type { Task } from "../task/task";
import { isTable } from "../files/toml";
import type { Grade } from "./grade";

/** Any JSON object. A terminal task takes `{command}` or `{submit: true}`. */
export type Action = Record<string, unknown>;

export const SUBMIT: Action = Object.freeze({ submit: true });

export function isSubmit(action: Action): boolean {
  return action.submit === true;
}

/** Undefined unless the text is a JSON object. */
export function parseAction(text: string): Action | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isTable(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Who asks for a step. A `stage` step costs no time from the agent's budget. The `clock` ends a leg
 * whose time is up, so no layer may block it.
 */
export type Origin = "agent" | "stage" | "clock";

/** One thing that a harness layer did to a step. */
export interface Intervention {
  /** The layer's place in the harness, innermost first, from 0. */
  layer: number;
  kind: "blocked" | "changed-action" | "changed-result" | "changed-text";
  /** The reason for a block. */
  reason?: string;
}

export interface Transition {
  /** What the policy is shown. After a submit that opens another leg, it holds that instruction. */
  output: string;
  /** Null when no command ran. */
  exitCode: number | null;
  /** The episode is over, and only `evaluate` is left. */
  done: boolean;
  /** The command was stopped at its time limit. */
  timedOut?: boolean;
  /** Bytes cut from the middle of the output. */
  droppedBytes?: number;
  /** Set when a harness stepped in. */
  harness?: {
    /** What reached the task. Null when it was blocked. */
    ran: Action | null;
    /** What the task answered. */
    raw: { output: string; exitCode: number | null } | null;
    interventions: Intervention[];
  };
}

export interface EnvironmentState {
  /** Counts instructions from 0: it goes up with each step of a task and each task of a Chain. */
  leg: number;
  hasNextInstruction: boolean;
  /** The task and the index of the step that the agent works on now. */
  task?: Task;
  stepIndex: number;
  /** The commands that a Stage has run in this leg. */
  staged: string[];
  /** When the agent's time for this leg ends, in epoch milliseconds. */
  deadline?: number;
  /** The JSON Schema of an action. Set only where actions are not shell commands. */
  actionSchema?: Record<string, unknown>;
}

/** Plain JSON, from which an environment of the same kind can restore its state. */
export type Checkpoint = Record<string, unknown>;

/** A task, or a harness layer around one. Whoever creates it must close it. */
export interface Environment {
  /** Starts afresh, and gives the instruction. */
  reset(seed: number): Promise<string>;
  /** Throws when the episode cannot go on, as when its container has stopped. */
  step(action: Action, origin?: Origin): Promise<Transition>;
  /** The instruction of the current leg. Costs no turn. */
  observe(): Promise<string>;
  /** Ends the episode and grades it as it stands, legs that were not reached included. */
  evaluate(): Promise<Grade>;
  state(): EnvironmentState;
  /** Moves the deadline of this leg, to refund time that the agent did not spend itself. */
  extendTime(ms: number): void;
  save(): Promise<Checkpoint>;
  /** Takes the place of `reset`. */
  restore(checkpoint: Checkpoint): Promise<void>;
  /** Safe to call twice, and after a cancel. */
  close(): Promise<void>;
}

/** Changes how a task behaves without editing it. Results record its hash beside the task's. */
export interface EnvironmentWrapper {
  name: string;
  folder: string;
  hash: string;
  maxSteps?: number;
  /** `open` makes the plain environment of a task; a Chain calls it for each of its tasks. */
  wrap(task: Task, open: (task: Task) => Environment): Environment;
}
