// Passes on the steps of Harbor's trajectories as they appear. Terminus writes its own after each
// turn. Those of an agent in the container come when it has ended.
import path from "node:path";
import type { AtifStep } from "../runs/trajectory/atif";
import { readTrajectory } from "../runs/trajectory/read";
import { TRAJECTORY_FILE } from "../runs/trajectory/write";
import { HookLog } from "./hook-log";
import { isPlainFile, stepFolder } from "./trial-files";

export class StepFollower {
  /** For each step of the task. Undefined while the agent has left no trajectory of it. */
  readonly legs: (AtifStep[] | undefined)[];
  private readonly hooks: HookLog;

  constructor(
    private readonly folder: string,
    private readonly stepNames: (string | undefined)[],
    private readonly add: (step: AtifStep) => Promise<void>,
  ) {
    this.hooks = new HookLog(folder);
    this.legs = stepNames.map(() => undefined);
  }

  async catchUp(): Promise<void> {
    const current = path.join(this.folder, TRAJECTORY_FILE);
    // Read first: if Harbor moves it to its step meanwhile, it is found there and this is dropped.
    const live = await read(current);
    const files = this.stepNames.map((name) =>
      path.join(stepFolder(this.folder, name), TRAJECTORY_FILE),
    );
    const isStored = await Promise.all(files.map(isPlainFile));
    const next = isStored.lastIndexOf(true) + 1;
    for (const [leg, file] of files.entries()) {
      if (file === current) await this.take(leg, live);
      else if (isStored[leg]) await this.take(leg, await read(file));
      else if (leg === next && !this.repeatsLeg(live, leg - 1)) await this.take(leg, live);
    }
  }

  private repeatsLeg(steps: AtifStep[] | undefined, leg: number): boolean {
    const earlier = this.legs[leg]?.[0];
    return !!earlier && earlier.timestamp === steps?.[0]?.timestamp;
  }

  private async take(leg: number, steps: AtifStep[] | undefined): Promise<void> {
    if (!steps) return;
    const taken = (this.legs[leg] ??= []);
    if (steps.length > taken.length) await this.hooks.refresh();
    for (const step of steps.slice(taken.length)) {
      const hooked = this.hooks.take(step);
      // The agent can write this file, and must not speak in Envwright's name.
      const envwright = leg && !taken.length ? { ...hooked, leg } : hooked;
      const own = { ...step, extra: { ...step.extra, envwright } };
      taken.push(own);
      await this.add(own);
    }
  }
}

/** Undefined also for a file that is being written. */
async function read(file: string): Promise<AtifStep[] | undefined> {
  if (!(await isPlainFile(file))) return undefined;
  return (await readTrajectory(file).catch(() => undefined))?.steps;
}
