// A harness's layers around an episode that Harbor runs. Harbor's side runs each command.
import {
  type Action,
  type Environment,
  type Origin,
  SUBMIT,
  type Transition,
} from "../../environment/environment";
import { needsTerminal } from "../../task/shell";
import { blockReason } from "../actions";
import { stack } from "../layers/stack";
import type { LayersFile } from "./layers-file";
import { type Result, type Relay, RelayedTask } from "./relayed-task";

export interface Shown extends Result {
  blocked?: boolean;
  /** What the layers did, for the log. */
  harness?: Transition["harness"];
  /** The agent has no further turn in this step of the task. */
  isOver: boolean;
}

export interface ToRun {
  run: string;
  needsTerminal: boolean;
}

const OVER: Shown = { output: "", exitCode: null, isOver: true };
const STOPPED: Result = { output: "", exitCode: 124 };

export class RelayedEpisode {
  private readonly environment: Environment;
  private steps = 0;
  private hasBegun = false;
  /** The step that is under way, and what it waits for. */
  private turn?: Promise<Transition>;
  private running?: (result: Result) => void;
  private opening?: (instruction: string) => void;
  private pause?: (reply: Shown | ToRun) => void;
  private latest?: { action: Action; before: Record<string, unknown> };
  private isDone = false;

  constructor(
    private readonly file: LayersFile,
    private readonly seed: number,
  ) {
    this.environment = this.open({
      run: (command) =>
        new Promise((answer) => {
          this.running = answer;
          this.pause?.({ run: command, needsTerminal: isInteractive(command) });
        }),
      nextInstruction: () =>
        new Promise((resolve) => {
          this.opening = resolve;
          this.pause?.(OVER);
        }),
    });
  }

  /** Harbor starts the agent, on the task or on its next step. Gives the instruction to show. */
  async begin(instruction: string): Promise<Shown | ToRun> {
    if (this.running) await this.ran(STOPPED);
    if (this.isSpent || this.isDone) return OVER;
    if (!this.hasBegun) {
      this.hasBegun = true;
      const reset = this.environment.reset(this.seed);
      await this.follow(reset.then((output) => ({ output, exitCode: null, done: false })));
    } else if (!this.opening) {
      // The agent stopped without a submit, and Harbor has graded that step as it stood.
      await this.start(SUBMIT, "clock");
    }
    const { opening, turn } = this;
    this.opening = undefined;
    opening?.(instruction);
    return turn ? this.follow(turn) : OVER;
  }

  async ask(action: Action): Promise<Shown | ToRun> {
    // The agent's own program has given up on the command before.
    if (this.running) await this.ran(STOPPED);
    if (this.isSpent || this.isDone || this.opening) return OVER;
    this.steps++;
    this.latest = { action, before: await this.environment.save() };
    return this.start(action, "agent");
  }

  async ran(result: Result): Promise<Shown | ToRun> {
    const { running, turn } = this;
    // It began in an earlier step. No hook has seen it, so none of it is shown.
    if (!running || !turn) return { output: "", exitCode: result.exitCode, isOver: false };
    this.running = undefined;
    running(result);
    return this.follow(turn);
  }

  /** What to show of a command that is still running. Copies of the hooks decide, so no state moves. */
  async peek(output: string): Promise<Shown> {
    const shown = { output: "", exitCode: null, isOver: false };
    if (!this.running || !this.latest) return shown;
    const copy = this.open({
      run: () => Promise.resolve({ output, exitCode: null }),
      nextInstruction: () => Promise.resolve(""),
    });
    try {
      await copy.restore(this.latest.before);
      return { ...shown, output: (await copy.step(this.latest.action)).output };
    } finally {
      await copy.close();
    }
  }

  close(): Promise<void> {
    return this.environment.close();
  }

  private get isSpent(): boolean {
    return this.steps >= (this.file.maxSteps ?? Infinity);
  }

  private open(relay: Relay): Environment {
    return stack(this.file.layers, this.file.task, (task) => new RelayedTask(task, relay));
  }

  private start(action: Action, origin: Origin): Promise<Shown | ToRun> {
    return this.follow(this.environment.step(action, origin));
  }

  /** Waits until the step ends, or needs something of Harbor's side. */
  private follow(turn: Promise<Transition>): Promise<Shown | ToRun> {
    this.turn = turn;
    return new Promise((resolve, reject) => {
      this.pause = resolve;
      turn.then((transition) => {
        const { output, exitCode, done, harness } = transition;
        this.isDone = done;
        const blocked = blockReason(transition) !== undefined;
        resolve({ output, exitCode, blocked, harness, isOver: done || this.isSpent });
      }, reject);
    });
  }
}

/** Such a command gets the terminal itself. A pager in a pipeline does not need it. */
function isInteractive(command: string): boolean {
  try {
    return !command.includes("|") && needsTerminal(command);
  } catch {
    // An agent may type anything, even what overflows the parser's stack.
    return false;
  }
}
