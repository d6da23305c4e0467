// The experiments on one step of one episode, and the controls that its task's episodes share.
import type { Container, Snapshot } from "../../sandbox/sandbox";
import type { PreparedTask } from "../prepare";
import { type Experiment, type RecordedStep, type Rerun, rerun, type RerunRequest } from "./rerun";

/** A control depends only on the task, so its result is shared by all the task's episodes. */
const controls = new WeakMap<PreparedTask, Map<string, Promise<Rerun>>>();

export class Experiments {
  constructor(
    private readonly request: Omit<RerunRequest, "work" | "experiment">,
    readonly prepared: PreparedTask,
    readonly steps: RecordedStep[],
    private snapshot?: Snapshot,
    private readonly firstChange?: Experiment["changeWork"],
  ) {}

  get instruction(): string {
    return this.request.instruction;
  }

  /** The agent's work, from the snapshot of its files or else by taking its steps again. */
  onWork(experiment: Experiment = {}): Promise<Rerun> {
    const changeWork = async (container: Container): Promise<void> => {
      await this.firstChange?.(container);
      await experiment.changeWork?.(container);
    };
    const work = this.snapshot ?? this.steps;
    return rerun({ ...this.request, work, experiment: { ...experiment, changeWork } });
  }

  /** The same experiments, on the work as `change` leaves it. */
  after(change: Experiment["changeWork"]): Experiments {
    return new Experiments(this.request, this.prepared, this.steps, this.snapshot, change);
  }

  /** Replays the steps from now on, since a snapshot misses volumes. False if none was in use. */
  dropSnapshot(): boolean {
    const hadOne = this.snapshot !== undefined;
    this.snapshot = undefined;
    return hadOne;
  }

  /** Grades the task with a Stage's steps but none of the agent's. With a `name`, the result is shared. */
  onNoWork(name: string | undefined, experiment: Experiment = {}): Promise<Rerun> {
    const work = this.steps.filter(({ origin, action }) => origin === "stage" || action.submit);
    const run = (): Promise<Rerun> => rerun({ ...this.controlRequest, work, experiment });
    const actions = JSON.stringify(work.map(({ action }) => action));
    return name === undefined ? run() : this.shared(`nothing ${name} ${actions}`, run);
  }

  get hasOracle(): boolean {
    return this.prepared.steps
      .slice(0, this.request.stepIndex + 1)
      .every((taskStep) => taskStep.solutionFolder);
  }

  /** Unset where the task has no oracle. With a `name`, the result is shared. */
  async onOracle(
    name: string | undefined,
    experiment: Experiment = {},
  ): Promise<Rerun | undefined> {
    if (!this.hasOracle) return undefined;
    const run = (): Promise<Rerun> => rerun({ ...this.controlRequest, work: "oracle", experiment });
    return name === undefined ? run() : this.shared(`oracle ${name}`, run);
  }

  /** The oracle's plain run, if it scores. Otherwise the oracle is useless as a control. */
  async winningOracle(): Promise<(Rerun & { reward: number }) | undefined> {
    const oracle = await this.onOracle("plain");
    return oracle?.reward ? { ...oracle, reward: oracle.reward } : undefined;
  }

  /** A control must not depend on the episode that first asked for it. */
  private get controlRequest(): Omit<RerunRequest, "work" | "experiment"> {
    return { ...this.request, options: { stepTimeoutSec: this.request.options.stepTimeoutSec } };
  }

  private async shared(name: string, run: () => Promise<Rerun>): Promise<Rerun> {
    const known = controls.get(this.prepared) ?? new Map<string, Promise<Rerun>>();
    controls.set(this.prepared, known);
    const key = `${this.request.stepIndex} ${name}`;
    // The episode that started it may have been cancelled.
    const earlier = await known.get(key)?.catch(() => undefined);
    if (earlier?.grade) return earlier;
    const running = run().then(withoutFiles);
    known.set(key, running);
    return running;
  }
}

function withoutFiles(run: Rerun): Rerun {
  return { ...run, grade: run.grade && { ...run.grade, verifierFiles: [], artifacts: [] } };
}
