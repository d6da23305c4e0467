import colors from "picocolors";
import { printable } from "../../core/use-cases/common";
import {
  harnessFolder,
  lintHarnessAt,
  openHarness,
  taskOfHarness,
} from "../../core/use-cases/harness";
import {
  type CliCommand,
  type ContainerContext,
  type Context,
  exitForFindings,
  type Outcome,
} from "../command";
import { formatFinding, indent, lines, shownPath, titled } from "../format";
import { exitFor, STATUS_COLORS } from "../verify/verdict-text";

export const TASK_OPTION = [
  "--task <path>",
  "the task; default: the one that the harness names",
] as const;

interface CheckOptions {
  task?: string;
  static?: boolean;
  strict?: boolean;
}

export function addCheck(parent: CliCommand): void {
  parent
    .define(
      "check <harness>",
      "check that doing nothing scores 0, and that the task is still solvable",
    )
    .alias("verify")
    .option(...TASK_OPTION)
    .option("--static", "only lint it, without a container")
    .option("--strict", "exit with 1 for warnings too")
    .performInContainers((context, given: string, options: CheckOptions) =>
      (options.static ? lint : check)(context, given, options),
    );
}

async function lint(
  { workspace }: Context,
  given: string,
  { strict }: CheckOptions,
): Promise<Outcome> {
  const folder = harnessFolder(workspace.locate(given));
  const findings = await lintHarnessAt(folder, { workspace, runHooks: true });
  const text = lines(...findings.map((finding) => formatFinding(finding, shownPath(folder))));
  const exit = exitForFindings(findings, strict);
  return {
    json: { path: workspace.relative(folder), findings },
    text: text || "No findings.",
    exit,
  };
}

async function check(
  { workspace, runtime, operation }: ContainerContext,
  given: string,
  options: CheckOptions,
): Promise<Outcome> {
  const harness = await openHarness(workspace, given);
  const task = await taskOfHarness(harness, options.task && workspace.locate(options.task));
  const { verifyInHarness } = await import("../../core/use-cases/verify");
  const { verdict, checks } = await verifyInHarness(runtime, { task, harness }, operation);
  const path = workspace.relative(harness.folder);
  const body = checks.flatMap(({ name, status, message, findings = [] }) => [
    `${STATUS_COLORS[status](status.padEnd(8))}${name}: ${printable(message)}`,
    ...findings.map((finding) => indent(formatFinding(finding, shownPath(harness.folder)), 2)),
  ]);
  return {
    json: { path, task: workspace.relative(task.folder), verdict, checks },
    text: titled(`${printable(`${task.name} in ${path}`)}: ${colors.bold(verdict)}`, body),
    exit: exitFor([{ verdict }], options.strict),
  };
}
