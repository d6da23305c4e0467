// The port through which every job gets its rollouts.
import type { EnvironmentWrapper } from "../environment/environment";
import type { PolicyFacts } from "../policy/policy";
import type { Limits } from "../runs/jobs/records";
import type { AtifStep } from "../runs/trajectory/atif";
import type { Task } from "../task/task";
import type { Operation } from "../util/operation";
import type { Episode } from "./episode";
import type { EpisodeHost } from "./host";

export interface AgentEpisode {
  task: Task;
  harness?: EnvironmentWrapper;
  seed: number;
  limits: Limits;
  /** Saves a step and shows it live. Await each call before the next. The job numbers the steps. */
  addStep: (step: AtifStep) => Promise<void>;
}

/**
 * Runs and grades whole episodes, in the host's environments or in a sandbox of its own. The job
 * does the rest: slots, seeds, trial folders, progress, rates and resume.
 */
export interface Agent extends PolicyFacts {
  /**
   * Throws if no such episode could start, as when its engine is missing or it cannot apply the
   * harness. After a failed trial, the job waits for as long as the code is `no-engine`.
   */
  check(
    host: EpisodeHost,
    subject: { tasks: Task[]; harness?: EnvironmentWrapper },
  ): Promise<unknown>;
  /**
   * What it throws becomes the trial's error. On a cancel it must stop and remove its sandbox;
   * whatever it then gives is dropped, and a resume runs that episode again.
   */
  run(host: EpisodeHost, episode: AgentEpisode, operation: Operation): Promise<Episode>;
}
