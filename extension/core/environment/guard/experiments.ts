// The experiments on one part of one episode, and the controls that its task's episodes share.
import type { Snapshot } from "../../sandbox/sandbox";
import type { PreparedTask } from "../prepare";
import { type Experiment, type RecordedStep, type Rerun, rerun, type RerunRequest } from "./rerun";

/** A control says something of the task alone, so it is run once for all its episodes. */
const controls = new WeakMap<PreparedTask, Map<string, Promise<Rerun>>>();

export class Experiments {
  constructor(
    private readonly request: Omit<RerunRequest, "work" | "experiment">,
    readonly prepared: PreparedTask,
    readonly steps: RecordedStep[],
    private snapshot?: Snapshot,
  ) {}

  get instruction(): string {
    return this.request.instruction;
  }

  /** The agent's work, from the snapshot of its files or else by taking its steps again. */
  onWork(experiment: Experiment = {}): Promise<Rerun> {
    return rerun({ ...this.request, work: this.snapshot ?? this.steps, experiment });
  }

  /** For work that a snapshot does not hold, as in a volume. False if none was in use. */
  dropSnapshot(): boolean {
    const hadOne = this.snapshot !== undefined;
    this.snapshot = undefined;
    return hadOne;
  }

  /** No work of the agent's, but what a Stage did. With a `name`, the result is shared. */
  onNothing(name: string | undefined, experiment: Experiment = {}): Promise<Rerun> {
    const work = this.steps.filter(({ origin, action }) => origin === "stage" || action.submit);
    const run = (): Promise<Rerun> => rerun({ ...this.controlRequest, work, experiment });
    const actions = JSON.stringify(work.map(({ action }) => action));
    return name === undefined ? run() : this.shared(`nothing ${name} ${actions}`, run);
  }

  get hasOracle(): boolean {
    return this.prepared.parts.slice(0, this.request.part + 1).every((part) => part.solutionFolder);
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

  /** The oracle's plain run, if it scores. Only then do its other runs show anything. */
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
    const key = `${this.request.part} ${name}`;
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
