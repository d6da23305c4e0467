import { type Command, InvalidArgumentError, Option } from "commander";
import { Runtime } from "../core/use-cases/runtime";
import type { Settings } from "../core/workspace/settings";
import { SANDBOXES } from "../core/use-cases/common";
import type { Workspace } from "../core/workspace/workspace";
import type { CommonOptions } from "./perform";

export function wholeNumber(least: number): (text: string) => number {
  return (text) => {
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number, ${least} or more.`);
  };
}

export function positiveNumber(text: string): number {
  if (Number.isFinite(Number(text)) && Number(text) > 0) return Number(text);
  throw new InvalidArgumentError("Give a number above 0.");
}

/** For an option that may be repeated, or take a list with commas. */
export function commaList(text: string, earlier: string[] = []): string[] {
  return [...earlier, ...text.split(",").flatMap((item) => item.trim() || [])];
}

export interface ContainerOptions extends CommonOptions {
  jobs?: number;
  sandbox?: Settings["sandbox"];
  allowEnv?: string[];
  allowHostAccess?: boolean;
}

export function sandboxOption(): Option {
  return new Option("--sandbox <engine>", "where episodes run").choices(SANDBOXES);
}

/** Adds the options of every command that starts containers. */
export function withContainerOptions(command: Command): Command {
  return command
    .option("-j, --jobs <n>", "episodes at once", wholeNumber(1))
    .addOption(sandboxOption())
    .option("--allow-env <names>", "host variables that tasks may read", commaList)
    .option("--allow-host-access", "let tasks have host mounts, host namespaces and privileges")
    .option("-v, --verbose", "show build, oracle and test output as it comes");
}

export function runtimeFor(workspace: Workspace, options: ContainerOptions): Runtime {
  return new Runtime(workspace, {
    jobs: options.jobs,
    sandbox: options.sandbox,
    consent: { variables: options.allowEnv ?? [], hostAccess: options.allowHostAccess ?? false },
  });
}
