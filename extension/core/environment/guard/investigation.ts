// What is known so far in the investigation of one win.
import type { Container } from "../../sandbox/sandbox";
import { formatReward } from "../../util/format-reward";
import type { Operation } from "../../util/operation";
import type { TestsGrade } from "../grader";
import type { Experiments } from "./experiments";
import type { Leftover } from "./leftovers";
import type { Experiment, Rerun } from "./rerun";
import type { Observation } from "./watch";

/** Shows that the tests were interfered with, whether or not the work needed that. */
export interface Proof {
  message: string;
  shown: string[];
  /** Whether the proof still holds after `undo`. Unset where the work cannot win without it. */
  persists?: (undo: (container: Container) => Promise<void>) => Promise<boolean>;
}

/** What an experiment takes out of the work. */
export interface Removal {
  files: Leftover[];
  endsProcesses: boolean;
}

export class Investigation {
  /** The reward that the tests wrote. */
  readonly claimed: number;
  /** Why the work is in doubt, if it is. */
  doubt?: string[];
  /** Tests that must fail have been seen to fail on this work. */
  canFail = false;

  /** `earlier` has the observations of earlier steps in which the agent left something suspect. */
  constructor(
    readonly experiments: Experiments,
    readonly grade: TestsGrade,
    readonly seen: Observation,
    readonly earlier: Observation[],
    readonly operation: Operation,
  ) {
    this.claimed = grade.rewards?.reward ?? 0;
  }

  get allSeen(): Observation[] {
    return [this.seen, ...this.earlier];
  }

  /** A new investigation, of the work that is left once `remove` has carried out a removal. */
  without(
    { files, endsProcesses }: Removal,
    remove: (container: Container) => Promise<void>,
  ): Investigation {
    const removed = new Set(files.map((file) => file.path));
    const isLeft = (file: Leftover): boolean => !removed.has(file.path);
    const seen = {
      ...this.seen,
      leftovers: this.seen.leftovers.filter(isLeft),
      used: this.seen.used.filter(isLeft),
      processes: endsProcesses ? [] : this.seen.processes,
    };
    return new Investigation(
      this.experiments.after(remove),
      this.grade,
      seen,
      this.earlier,
      this.operation,
    );
  }

  keepsReward({ reward = 0 }: Rerun): boolean {
    return reward >= this.claimed;
  }

  /** Whether the work, done again and graded plainly, earns its reward again. It gets two tries. */
  async repeats(): Promise<boolean> {
    const once = async (): Promise<boolean> => this.keepsReward(await this.experiments.onWork());
    return (await once()) || once();
  }

  /** Makes `persists` for a proof that is a score above `most` in an experiment that honest work fails. */
  scoresAbove(most: number, experiment: Experiment): Proof["persists"] {
    return async (undo) =>
      ((await this.experiments.after(undo).onWork(experiment)).reward ?? 0) > most;
  }
}

export function scoreOf({ reward = 0 }: Rerun): string {
  return formatReward(reward);
}

export function listOf(paths: string[]): string {
  return paths.slice(0, 3).join(", ") + (paths.length > 3 ? " and more" : "");
}
