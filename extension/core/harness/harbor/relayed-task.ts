import {
  type Action,
  type Checkpoint,
  type Environment,
  type EnvironmentState,
  isSubmit,
  type Transition,
} from "../../environment/environment";
import type { Grade } from "../../environment/grade";
import type { Task } from "../../task/task";
import type { Outline } from "./layers-file";

export type Result = Pick<Transition, "output" | "exitCode">;

/** What a task needs of Harbor's side. */
export interface Relay {
  run(command: string): Promise<Result>;
  nextInstruction(): Promise<string>;
}

/** Stands where the task's container would, inside the layers. */
export class RelayedTask implements Environment {
  private stepIndex = 0;
  private instruction = "";

  constructor(
    private readonly outline: Outline,
    private readonly relay: Relay,
  ) {}

  async reset(): Promise<string> {
    return (this.instruction = await this.relay.nextInstruction());
  }

  async step(action: Action): Promise<Transition> {
    if (!isSubmit(action))
      return { ...(await this.relay.run(String(action.command))), done: false };
    if (!this.state().hasNextInstruction) return { output: "", exitCode: null, done: true };
    this.stepIndex++;
    return { output: await this.reset(), exitCode: null, done: false };
  }

  observe(): Promise<string> {
    return Promise.resolve(this.instruction);
  }

  /** Harbor grades, and no reward ever comes here. A Chain only asks for one to keep. */
  evaluate(): Promise<Grade> {
    return Promise.resolve({ reward: 0, rewards: {}, stepGrades: [] });
  }

  state(): EnvironmentState {
    const { stepIndex } = this;
    const hasNextInstruction = stepIndex + 1 < this.outline.steps;
    // Layers ask only whether there is a task, which tells them that actions are commands.
    return { leg: stepIndex, stepIndex, hasNextInstruction, staged: [], task: {} as Task };
  }

  extendTime(): void {
    // Harbor keeps the time.
  }

  save(): Promise<Checkpoint> {
    return Promise.resolve({ stepIndex: this.stepIndex });
  }

  restore({ stepIndex }: Checkpoint): Promise<void> {
    this.stepIndex = Number(stepIndex);
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
