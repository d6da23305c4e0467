import type { Command } from "commander";
import colors from "picocolors";
import {
  type Failure,
  formatCause,
  formatPlace,
  type Operation,
  printable,
  toFailure,
} from "../core/use-cases/common";
import { findWorkspace } from "../core/use-cases/workspace";
import type { Workspace } from "../core/workspace/workspace";
import { indent } from "./format";
import { ProgressDisplay } from "./progress";
import { toJson, withAction } from "./remedies";

export const EXIT = { done: 0, judgedFailed: 1, couldNotBeDone: 2 } as const;

export interface CommonOptions {
  json?: boolean;
  verbose?: boolean;
}

export interface Context {
  workspace: Workspace;
  operation: Operation;
}

export interface Outcome {
  json: unknown;
  /** For people. Untrusted text in it must have gone through `printable`. */
  text: string;
  exit?: (typeof EXIT)[keyof typeof EXIT];
}

/** Adds a command that has the options which all commands share. */
export function defineCommand(parent: Command, usage: string, description: string): Command {
  return parent
    .command(usage)
    .description(description)
    .option("--json", "print the result as one JSON document");
}

/** Runs a command's work with progress and Ctrl-C, and prints its outcome or its failure. */
export async function perform(
  options: CommonOptions,
  work: (context: Context) => Promise<Outcome>,
): Promise<void> {
  const progress = new ProgressDisplay(options.verbose ?? false);
  const signal = cancelOnSignals();
  try {
    const operation: Operation = { signal, report: (event) => progress.show(event) };
    const outcome = await work({ workspace: await findWorkspace(process.cwd()), operation });
    progress.clear();
    const printed = options.json ? toJson(outcome.json) : outcome.text;
    if (printed) process.stdout.write(`${printed}\n`);
    process.exitCode = outcome.exit ?? EXIT.done;
  } catch (error) {
    progress.clear();
    reportFailure(toFailure(signal.aborted ? signal.reason : error), options);
  }
}

export function reportFailure(failure: Failure, options: CommonOptions): void {
  const place = formatPlace(failure);
  const cause = printable(`${place ? `${place}: ` : ""}${failure.message}`);
  const lines = [
    `${colors.red(failure.cause ? `Error ${formatCause(failure)}:` : "Error:")} ${cause}`,
    ...(failure.detail ? [colors.dim(indent(printable(failure.detail), 2))] : []),
    printable(withAction(failure.remedy, failure.action)),
  ];
  process.stderr.write(`${lines.join("\n")}\n`);
  if (options.json) process.stdout.write(`${toJson({ error: failure })}\n`);
  process.exitCode = EXIT.couldNotBeDone;
}

/** The first signal cancels and cleans up. A second one ends the process at once. */
function cancelOnSignals(): AbortSignal {
  const controller = new AbortController();
  const cancel = (): void => controller.abort();
  process.once("SIGINT", cancel).once("SIGTERM", cancel);
  // A terminal that closes may send two: the shell's, and the system's.
  process.on("SIGHUP", cancel);
  return controller.signal;
}
