import { type Command, InvalidArgumentError, Option } from "commander";
import type { JobRequest } from "../core/rollout/job";
import type { Settings } from "../core/workspace/settings";
import { SANDBOXES } from "../core/use-cases/common";

/** Parses an option's value. `hint` says what is allowed. */
export function numberWhere(
  isAllowed: (value: number, text: string) => boolean,
  hint: string,
): (text: string) => number {
  return (text) => {
    const value = Number(text);
    if (text.trim() && Number.isFinite(value) && isAllowed(value, text)) return value;
    throw new InvalidArgumentError(hint);
  };
}

export function wholeNumber(least: number): (text: string) => number {
  const hint = `Give a whole number, ${least} or more.`;
  return numberWhere((value, text) => /^\d{1,15}$/.test(text) && value >= least, hint);
}

export const positiveNumber = numberWhere((value) => value > 0, "Give a number above 0.");

/** For an option that may be repeated, or take a list with commas. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export interface ContainerOptions {
  jobs?: number;
  sandbox?: Settings["sandbox"];
  allowEnv?: string[];
  allowHostAccess?: boolean;
}

export function sandboxOption(): Option {
  return new Option("--sandbox <engine>", "where episodes run").choices(SANDBOXES);
}

export function containerOptions(command: Command): void {
  command
    .option("-j, --jobs <n>", "episodes at once", wholeNumber(1))
    .addOption(sandboxOption())
    .option("--allow-env <names>", "host variables that tasks may read", commaList)
    .option("--allow-host-access", "let tasks have host mounts, host namespaces and privileges")
    .option("-v, --verbose", "show build, oracle and test output as it comes");
}

export interface LimitOptions {
  maxSteps?: number;
  stepTimeout?: number;
  agentTimeoutMultiplier?: number;
}

export function limitOptions(command: Command): void {
  command
    .option("--max-steps <n>", "turns for one episode", wholeNumber(1))
    .option("--step-timeout <sec>", "time for one command", positiveNumber)
    .option("--agent-timeout-multiplier <x>", "scales each task's agent time", positiveNumber);
}

export function limitsOf(options: LimitOptions): JobRequest["limits"] {
  const { maxSteps, stepTimeout, agentTimeoutMultiplier } = options;
  return { maxSteps, stepTimeoutSec: stepTimeout, agentTimeoutMultiplier };
}
