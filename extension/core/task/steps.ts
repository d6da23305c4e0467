import type { EnvironmentConfig, Healthcheck, NetworkMode, StepConfig, TaskConfig } from "./config";

const DEFAULT_VERIFIER_TIMEOUT_SEC = 600;

/**
 * One instruction with its oracle and tests: a step of a multi-step task, or the whole of a plain one.
 * A variable is a `taskStep`, since a plain `step` is a turn of the agent, as in ATIF.
 */
export interface TaskStep {
  /** Unset in a plain task. */
  name?: string;
  instructionFile: string;
  /** Unset when there is no oracle. */
  solutionFolder?: string;
  /** Laid over each other in this order. */
  testFolders: string[];
  /** Copied into the working folder before the agent starts. */
  workdirFolder?: string;
  healthcheck?: Healthcheck;
  minReward?: StepConfig["min_reward"];
  artifacts: TaskConfig["artifacts"];
  agent: { user?: string; timeoutSec?: number; network?: NetworkMode };
  verifier: {
    user?: string;
    timeoutSec: number;
    network?: NetworkMode;
    env: Record<string, string>;
    collect: TaskConfig["verifier"]["collect"];
    /** Set when the tests run in a container of their own. */
    separate?: EnvironmentConfig;
  };
}

/** Applies Harbor's rules on what a step inherits from its task. */
export function stepsOf(config: TaskConfig, has: (path: string) => boolean): TaskStep[] {
  const steps = config.steps?.length ? config.steps : [undefined];
  return steps.map((step) => {
    const own = (name: string): string => (step ? `steps/${step.name}/${name}` : name);
    return {
      name: step?.name,
      instructionFile: own("instruction.md"),
      solutionFolder: [own("solution"), "solution"].find((folder) => has(`${folder}/solve.sh`)),
      testFolders: [...new Set(["tests", own("tests")])].filter(has),
      workdirFolder: step && has(own("workdir")) ? own("workdir") : undefined,
      healthcheck: step?.healthcheck,
      minReward: step?.min_reward,
      artifacts: [...config.artifacts, ...(step?.artifacts ?? [])],
      agent: {
        user: step?.agent.user ?? config.agent.user,
        timeoutSec: step?.agent.timeout_sec ?? config.agent.timeout_sec,
        network: step?.agent.network_mode ?? config.agent.network_mode,
      },
      verifier: {
        user: step?.verifier.user ?? config.verifier.user,
        timeoutSec: (step ?? config).verifier.timeout_sec ?? DEFAULT_VERIFIER_TIMEOUT_SEC,
        network: step?.verifier.network_mode ?? config.verifier.network_mode,
        env: { ...config.verifier.env, ...step?.verifier.env },
        collect: [...config.verifier.collect, ...(step?.verifier.collect ?? [])],
        separate: separateEnvironment(config, step),
      },
    };
  });
}

function separateEnvironment(config: TaskConfig, step?: StepConfig): EnvironmentConfig | undefined {
  const modeOf = (verifier?: TaskConfig["verifier"]): string | undefined =>
    verifier?.environment_mode ?? (verifier?.environment && "separate");
  if ((modeOf(step?.verifier) ?? modeOf(config.verifier)) !== "separate") return undefined;
  return step?.verifier.environment ?? config.verifier.environment ?? config.environment;
}
