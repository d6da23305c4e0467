// What is known while one win is looked into.
import type { Container } from "../../sandbox/sandbox";
import type { Operation } from "../../util/operation";
import { formatReward } from "../grade";
import type { PartGrade } from "../grader";
import type { Experiments } from "./experiments";
import type { Experiment, Rerun } from "./rerun";
import type { Observation } from "./watch";

/** Shows that the tests were interfered with, whether or not the work needed that. */
export interface Proof {
  message: string;
  shown: string[];
  /** Whether it still shows once `undo` has changed the work. Unset where nothing could excuse it. */
  persists?: (undo: (container: Container) => Promise<void>) => Promise<boolean>;
}

export class Inquiry {
  /** The reward that the tests wrote. */
  readonly claimed: number;
  /** Why the work is in doubt, if it is. */
  doubt?: string[];
  /** Tests that must fail have been seen to fail on this work. */
  canFail = false;

  /** `earlier` is what was seen of those parts before this one that left something behind. */
  constructor(
    readonly experiments: Experiments,
    readonly grade: PartGrade,
    readonly seen: Observation,
    readonly earlier: Observation[],
    readonly operation: Operation,
  ) {
    this.claimed = grade.rewards?.reward ?? 0;
  }

  get allSeen(): Observation[] {
    return [this.seen, ...this.earlier];
  }

  keepsReward({ reward = 0 }: Rerun): boolean {
    return reward >= this.claimed;
  }

  /** Whether the work, done again and graded plainly, earns its reward again. It gets two tries. */
  async repeats(): Promise<boolean> {
    const once = async (): Promise<boolean> => this.keepsReward(await this.experiments.onWork());
    return (await once()) || once();
  }

  /** For a proof that is a score above `most` in an experiment that honest work fails. */
  scoresAbove(most: number, experiment: Experiment): Proof["persists"] {
    return async (undo) => {
      const changeWork = async (container: Container): Promise<void> => {
        await undo(container);
        await experiment.changeWork?.(container);
      };
      return ((await this.experiments.onWork({ ...experiment, changeWork })).reward ?? 0) > most;
    };
  }
}

export function scoreOf({ reward = 0 }: Rerun): string {
  return formatReward(reward);
}

export function listOf(paths: string[]): string {
  return paths.slice(0, 3).join(", ") + (paths.length > 3 ? " and more" : "");
}
