import type { Command } from "commander";
import colors from "picocolors";
import { printable } from "../../core/use-cases/common";
import {
  harnessFolder,
  lintHarnessAt,
  openHarness,
  taskOfHarness,
} from "../../core/use-cases/harness";
import { formatFinding, indent } from "../format";
import { type ContainerOptions, runtimeFor, withContainerOptions } from "../options";
import { type Context, defineCommand, EXIT, type Outcome, perform } from "../perform";
import { exitFor, STATUS_COLORS } from "../verify/verdict-text";

export const TASK_OPTION = [
  "--task <path>",
  "the task; default: the one that the harness names",
] as const;

interface CheckOptions extends ContainerOptions {
  task?: string;
  static?: boolean;
  strict?: boolean;
}

export function addCheck(parent: Command): void {
  withContainerOptions(
    defineCommand(
      parent,
      "check <harness>",
      "check that doing nothing scores 0, and that the task is still solvable",
    ),
  )
    .alias("verify")
    .option(...TASK_OPTION)
    .option("--static", "only lint it, without a container")
    .option("--strict", "exit with 1 for warnings too")
    .action((given: string, options: CheckOptions) =>
      perform(options, (context) => (options.static ? lint : check)(context, given, options)),
    );
}

async function lint(
  { workspace }: Context,
  given: string,
  { strict }: CheckOptions,
): Promise<Outcome> {
  const folder = harnessFolder(workspace.locate(given));
  const path = workspace.relative(folder);
  const findings = await lintHarnessAt(folder, { workspace, runHooks: true });
  const fails = findings.some(
    ({ severity }) => severity === "fail" || (strict && severity === "warn"),
  );
  const text = findings.map((finding) => formatFinding(finding, path)).join("\n") || "No findings.";
  return { json: { path, findings }, text, exit: fails ? EXIT.judgedFailed : EXIT.done };
}

async function check(
  { workspace, operation }: Context,
  given: string,
  options: CheckOptions,
): Promise<Outcome> {
  const harness = await openHarness(workspace, given);
  const task = await taskOfHarness(harness, options.task && workspace.locate(options.task));
  const { verifyInHarness } = await import("../../core/use-cases/verify");
  const runtime = runtimeFor(workspace, options);
  const { verdict, checks } = await verifyInHarness(runtime, { task, harness }, operation);
  const path = workspace.relative(harness.folder);
  const lines = checks.flatMap(({ name, status, message, findings = [] }) => [
    `${STATUS_COLORS[status](status.padEnd(8))}${name}: ${printable(message)}`,
    ...findings.map((finding) => indent(formatFinding(finding, path), 2)),
  ]);
  return {
    json: { path, task: workspace.relative(task.folder), verdict, checks },
    text: `${printable(`${task.name} in ${path}`)}: ${colors.bold(verdict)}\n${indent(lines.join("\n"), 2)}`,
    exit: exitFor([{ verdict }], options.strict),
  };
}
